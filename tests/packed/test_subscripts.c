/* Which uses of a pointer can be mapped into a packed buffer, as told without a compiler. */
#include "backend/opencl/subscripts/subscripts.h"
#include "support/test.h"

#include <stdlib.h>

typedef struct example {
    const char *body; /* of a kernel with the pointers p and q */
    const char *before;
    const char *options;
} example;

typedef struct outcome {
    uint64_t pointers; /* a bit for each of the two */
    const char *escapes[CWI_MOST_PACKABLE];
    char *text; /* if any is mapped */
} outcome;

static outcome rewrite(const example *given, const char *p, size_t length)
{
    static const cw_parameter parameters[] = {{.name = "p", .bytes = 4}, {.name = "q", .bytes = 4}};
    cwi_cl_source source = {
        .text = cwi_format("%s\nkernel void k(global int %s, global int *q, int i) { %s }\n",
                           given->before ? given->before : "", p, given->body),
        .options = cwi_strdup(given->options ? given->options : ""),
    };
    source.text[CWI_MIN(length, strlen(source.text))] = '\0';
    cwi_cl_outline *outline = cwi_cl_outline_of(&source);
    cwi_cl_packing packing = {"k", parameters, .pointers = 3};
    const char *why = NULL;
    outcome found = {0};
    assert_true(cwi_cl_find_packable(outline, &packing, &why, found.escapes));
    found.pointers = packing.pointers;
    found.text = packing.pointers ? cwi_cl_map_subscripts(outline, &packing) : NULL;
    assert_int_equal(found.text != NULL, packing.pointers != 0);
    cwi_cl_free_outline(outline);
    free(source.text);
    free(source.options);
    return found;
}

static uint64_t packable_in(const example *given, size_t length)
{
    outcome found = rewrite(given, "*p", length);
    free(found.text);
    return found.pointers;
}

static const example mapped[] = {
    {.body = "p[i] = q[p[i]] & p[i + 1];"},
    {.body = "*(p + i) = *q + (p + 1)[i] + (float)(q)[2] + sizeof(*p);"},
    {.body = "p[i].x = q->y + (q + i)->z[2];"},
    {.body = "vstore4(vload4(i, p + 4), 0, &q[i]); vstore_half2_rte(0, i, q);"},
    {.body =
         "atomic_inc(&p[i]); atom_add(q + i, 1); atomic_or((volatile global uint *)&p[i].x, 1);"},
    {.body = "p += i; for (; i; i--, q++) *p++ = *q;"},
    {.body = "global const int *restrict row = p + i; q[0] = row[1];"},
    {.body = "global int *r = p, *none = 0, *const s = r + f(i, 1), *t = &q[i]; *t = r[i] + *s;"},
    {.body = "int y = 1; p[(y) & (N - 1)] = q[(i) & N - 1] + ((N) & q[0]);", .options = "-DN=512"},
    {.body = "int y = 1; p[(2 * y) & (n - 1)] = (i) & q[(get_global_id(0)) & (n - 1)];",
     .options = "-Dn=size"},
    {"A(i) = 0;", "#ifndef H\n#define A(i) &p[i]\n#undef A\n#define A(i) p[i]\n#endif", NULL},
    {"q[i] = COEF(1) * p[i];", "#define COEF(n) c_##n", NULL},
    {"A(i) = 0;", "#ifdef A\n#undef A\n#endif\n#define A(i) p[i]", "-DA=1"},
    {.body = "s.p = t->q; q[(i + 1) & MASK] = get_global_id(0) & p[0];", .options = "-D MASK=7"},
    {"A(i, 1) = AT(q, i); atomic_inc(&AT(q, 0));",
     "#define A(i, j) p[(i) * 8 + (j)]\n#ifndef AT\n#define AT(a, i) ((a)[i])\n#endif", NULL},
    {"A(i) = 0;", "#define A(i) &p[i]\n#undef A\n#define A(i) p[i]", NULL},
    {"q[i] = ROOT(p[i]);", "#if X\n#define ROOT sqrt\n#else\n#define ROOT native_sqrt\n#endif",
     NULL},
    {"q[0] = f(i, p + 1);",
     "int g(global int *a) { return *a; }\n"
     "int f(int i, global int b[]) { return g(&b[i]); }",
     NULL},
};

/* In each, p gets to where it could be followed unseen. */
static const example escaping[] = {
    {.body = "((global int4 *)p)[i] = 0;"},
    {.body = "*(global char *)(p + i) = 0;"},
    {.body = "(&p[i])[1] = 0;  (&p[i].x)[4] = 0;"},
    {.body = "(&*p)[i] = 0;"},
    {.body = "ulong address = (ulong)&p[i];"},
    {.body = "global int *both[] = {p, 0};"},
    {.body = "global int *r; r = p + i;"},
    {.body = "i = 0, *r = p;"},
    {.body = "if (i) &p[i];"},
    {.body = "((address)&p[i])[1] = 0;"},
    {"{ int t = 0; } ((t)&p[i])[1] = 0;", "typedef global int *t;", NULL},
    {"((T)&p[i])[1] = 0;", NULL, "-DT=address"},
    {.body = "global int *r = p; r = 0;"},
    {.body = "global int *r = p++;"},
    {.body = "(i ? p : 0)[0] = 0;"},
    {.body = "*(p + i ? r : s) = 0;"},
    {.body = "if (p) i = 0;"},
    {.body = "i = sizeof p;"},
    {.body = "{ int p[4]; p[i] = 0; }"},
    {.body = "async_work_group_copy(tile, p + i, 64, 0);"},
    {.body = "fract(1.5f, &p[i]);"},
    {.body = "vloada_half4(i, p);"},
    {.body = "atom_add((global long *)&p[i], 1);"},
    {"atomic_inc(&p[i]);", "void atomic_inc(global int *a) { keep(a); }", NULL},
    {"f(p)[i] = 0;", "global int *f(global int *a) { return a; }", NULL},
    {"(f)(p)[i] = 0;", "global int *f(global int *a) { return a + 1; }", NULL},
    {"f(p);", "void f(global int *a) {}\nvoid f(global uint *a) {}", NULL},
    {"f(TWO, p);", "void f(int i, global int *a, global int *b) {}", "-DTWO=1,0"},
    {"(AT p[i])[1] = 0;", NULL, "-DAT=&"},
    {"NEXT(p[i]) = 0;", "#if X\n#define NEXT(x) (&x)[1]\n#else\n#define NEXT(x) x\n#endif", NULL},
    {"A(i) = 0;", "#if X\n#define A(i) p[i]\n#else\n#define A(i) p[0]\n#endif", NULL},
    {"at(p) = 0;", "#if X\n#define at(a) a[0]\n#else\nint at(global int *a) { keep(a); }\n#endif",
     NULL},
    {"JOIN(NE, XT)(p[i]) = 0;", "#define JOIN(a, b) a##b", NULL},
};

/* And in these, either may. */
static const example inscrutable[] = {
    {.body = "(&\n#if X\n#endif\np[i])[1] = 0;"},
    {.body = "(&SAME(p[i]))[1] = 0;", .options = "-DSAME(x)=x"},
    {.body = "r = ({ p++; });"},
    {.body = "(&_Generic(0, int: p[i]))[1] = 0;"},
    {.body = "p[i] = __LINE__;"},
    {.body = "p<:i:> = 0;"},
    {"OPEN p[i])[1] = 0;", "#if X\n#define OPEN (&\n#endif", NULL},
    {"p[i] = A;", "#define A B\n#define B A", NULL},
};

static void assert_all(const example *examples, size_t count, uint64_t expected)
{
    for (const example *at = examples; at < examples + count; at++) {
        uint64_t found = packable_in(at, SIZE_MAX);
        if (found != expected) {
            fail_msg("%#x and not %#x for: %s", (unsigned)found, (unsigned)expected, at->body);
        }
    }
}

TEST(subscripts_sums_vectors_atomics_macros_and_helpers_are_mapped)
{
    assert_all(mapped, sizeof mapped / sizeof *mapped, 3);
}

TEST(a_pointer_that_escapes_is_not_mapped_and_the_others_still_are)
{
    assert_all(escaping, sizeof escaping / sizeof *escaping, 2);
}

TEST(nothing_is_mapped_where_a_use_could_be_hidden)
{
    assert_all(inscrutable, sizeof inscrutable / sizeof *inscrutable, 0);
}

TEST(a_pointer_that_escapes_has_its_own_cause)
{
    static const struct {
        example given;
        const char *p, *cause;
    } cases[] = {
        {{.body = "p[i][1] = 0;"}, "p[][512]", "points to arrays"},
        {{.body = "p[i][1] = 0;"}, "(*p)[512]", "points to arrays"},
        {{.body = "global int *r; r = p + i;"}, "*p", "declared elsewhere"},
        {{.body = "p = p + i;"}, "*p", "move it with +="},
        {{.body = "f(p); } void f(global int *a) {"}, "*p", "defined after its caller"},
        {{.body = "((global int4 *)p)[i] = 0;"}, "*p", "is cast"},
        {{"A(i) = 0;", "#define A(i) p[i]\n#ifdef X\n#undef A\n#define A(i) p[0]\n#endif", NULL},
         "*p",
         "several definitions"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        outcome found = rewrite(&cases[i].given, cases[i].p, SIZE_MAX);
        assert_int_equal(found.pointers, 2);
        assert_non_null(strstr(found.escapes[0], cases[i].cause));
        assert_null(found.escapes[1]);
        free(found.text);
    }
}

TEST(what_may_be_pasted_or_quoted_reaches_the_compiler_as_it_was_written)
{
    static const char macros[] =
        "#define TAP 1\n#define COEF(n) c_##n\n#define QUOTE(x) #x\n#define ALIAS COEF\n"
        "#define THROUGH(n) COEF(n)\n#define APPLY(f, x) f(x)\n#define SAME(x) x\n"
        "#define FIXED COEF(TAP)";
    static const char *const cases[][2] = {
        {"COEF(TAP) + TAP", "COEF(TAP) + 1"},
        {"QUOTE(f(TAP)<<TAP + 2)", "QUOTE(f(TAP)<<TAP + 2)"},
        {"ALIAS(TAP)", "COEF (TAP)"},
        {"FIXED", "COEF(TAP)"},
        {"THROUGH(TAP)", "THROUGH(TAP)"},
        {"THROUGH(OPTION)", "THROUGH(OPTION)"},
        {"APPLY(COEF, OPTION)", "APPLY(COEF, OPTION)"},
        {"SAME(COEF)(TAP)", "SAME(COEF)(TAP)"},
        {"PASTE(TAP)", "PASTE(TAP)"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cwi_phrase body = cwi_phrase_of("p[i] = %s;", cases[i][0]);
        const example given = {body.text, macros, "-DOPTION=2 -DPASTE(n)=c_##n"};
        outcome found = rewrite(&given, "*p", SIZE_MAX);
        assert_int_equal(found.pointers, 3);
        if (!strstr(strstr(found.text, "kernel"), cases[i][1])) {
            fail_msg("no %s in: %s", cases[i][1], found.text);
        }
        free(found.text);
    }
}

/* A skipped branch can hold any tokens at all. */
TEST(a_kernel_that_is_cut_short_is_not_mapped)
{
    for (const example *at = mapped; at < mapped + sizeof mapped / sizeof *mapped; at++) {
        size_t length = strlen(at->body) + (at->before ? strlen(at->before) : 0);
        while (length-- > 0) {
            assert_int_equal(packable_in(at, length + 1), 0);
        }
    }
}
