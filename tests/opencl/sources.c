/* What is read from a source, and written for it, without a driver. */
#include "backend/opencl/source/source.h"
#include "base/hash.h"
#include "support/dice.h"
#include "support/scratch.h"
#include "support/test.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool never_asked(void *asked, const cwi_cl_source *question,
                        char answer[CWI_CL_LONGEST_ANSWER], cwi_error *error)
{
    (void)asked;
    (void)error;
    fail_msg("a question was asked:\n%s", question->text);
    return *answer;
}

static cwi_cl_source prepare(const char *text, const char *file, const char *options)
{
    cwi_cl_source prepared;
    cwi_error error = {0};
    cwi_cl_prepare_source(&(cwi_source){.text = text, .file = file, .options = options},
                          never_asked, NULL, &prepared, &error);
    assert_string_equal(cwi_error_text(&error), "");
    return prepared;
}

static void save(const scratch *folder, const char *name, const char *text)
{
    scratch file = scratch_in(folder, name);
    scratch_write(&file, text, strlen(text));
}

/* Resume records hold it. */
TEST(the_fingerprint_is_the_hash_of_the_options_and_each_file_as_it_is_included)
{
    const char *parts[] = {"-DB", "#include \"outer.h\"\n#include \"inner.h\"\n",
                           "#include \"inner.h\"\r\n", "#pragma once\n", "#pragma once\n"};
    scratch folder = scratch_make();
    save(&folder, "outer.h", parts[2]);
    save(&folder, "inner.h", "\xef\xbb\xbf#pragma once\n");
    uint64_t expected = CWI_HASH_START;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        expected = cwi_hash_text(expected, parts[i]);
    }
    cwi_cl_source prepared = prepare(parts[1], scratch_in(&folder, "main.cl").path, parts[0]);
    assert_int_equal(prepared.fingerprint, expected);
    cwi_cl_release_source(&prepared);
    scratch_remove(&folder);
}

TEST(angle_brackets_and_include_next_follow_the_search_path)
{
    scratch folder = scratch_make();
    assert_int_equal(mkdir(scratch_in(&folder, "a").path, 0777), 0);
    assert_int_equal(mkdir(scratch_in(&folder, "b").path, 0777), 0);
    save(&folder, "a/x.h", "in_a\n#include_next <x.h>\n#include <y.h>\n");
    save(&folder, "b/x.h", "in_b\n#include <y.h>\n");
    save(&folder, "a/y.h", "first_y\n");
    save(&folder, "b/y.h", "second_y\n");
    char *options = cwi_format("-I \"%s/a\" -I\"%s/b\"", folder.path, folder.path);
    cwi_cl_source prepared = prepare("#include <x.h>\r", NULL, options);
    assert_true(strstr(prepared.text, "in_a") && strstr(prepared.text, "in_b"));
    assert_true(strstr(prepared.text, "first_y") && !strstr(prepared.text, "second_y"));
    cwi_cl_release_source(&prepared);
    free(options);
    scratch_remove(&folder);
}

TEST(the_words_say_what_a_part_could_notice)
{
    static const struct {
        const char *text, *options;
        unsigned uses, conditional;
    } cases[] = {
        {"get_global_id(0) // get_group_id\n\"barrier\" locale", NULL, 0, 0},
        {"get_glo\\\nbal_size(0)", NULL, CWI_USES_SIZE, 0},
        {"'\"' __local int a;", NULL, CWI_USES_GROUPS | CWI_USES_LOCALS, 0},
        {"local const int *a", NULL, CWI_USES_GROUPS, 0},
        {"", "-DID=get_group_id", CWI_USES_OFFSET | CWI_USES_GROUPS, 0},
        {"", "-D \"N=get_global_size(0)\"", CWI_USES_SIZE, 0},
        {"", "-Dget_global_id(d)=0", CWI_USES_ID_OPTION, 0},
        {"#define G(x) get_%:%:x\n", NULL, CWI_USES_ANY_ID, 0},
        {"#include <absent.h>\n", NULL, CWI_USES_ANY_ID, 0},
        {"barrier\n#if A\nbarrier enqueue_kernel\n#endif", NULL, CWI_USES_GROUPS, CWI_USES_ENQUEUE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cwi_cl_source prepared = prepare(cases[i].text, NULL, cases[i].options);
        assert_int_equal(prepared.uses, cases[i].uses);
        assert_int_equal(prepared.conditional_uses, cases[i].conditional);
        cwi_cl_release_source(&prepared);
    }
}

static void assert_variables(const char *text, bool expected)
{
    cwi_cl_source prepared = prepare(text, NULL, NULL);
    if (cwi_cl_may_have_variables(&prepared) != expected) {
        fail_msg("%s: %s", expected ? "missed" : "found", text);
    }
    cwi_cl_release_source(&prepared);
}

TEST(tables_types_and_functions_are_no_variables)
{
    static const char *const texts[] = {
        "constant int t[2] = {1, 2 * 3}; __constant float a = 1, b = 2;",
        "constant int *constant p = 0; const sampler_t s = A | B;",
        "typedef struct { int a; } pair; struct s; struct s { int a; }; enum { A = 1 };",
        "struct __attribute__((packed)) s { int a; };",
        "int *f(int *p); static inline int g(void) { static constant int t = 1; return t; }",
        "#define STEP(x) x++;\n#define M(T) T f_##T(T x) { STEP(x) }\nM(int); M(float)",
        "#define REAL float\nREAL f(REAL x) { return x; } kernel void k(global REAL *a) {}",
        "#define STEP(x) x++;\n__attribute__((a(1))) kernel void k(global int *a) { STEP(*a) }",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_variables(texts[i], false);
    }
}

TEST(whatever_may_be_a_variable_counts_as_one)
{
    static const char *const texts[] = {
        "global int n;",
        "int n = f(1);",
        "int t[2] = {1, 2};",
        "constant int *p;",
        "const int a = 1, *p;",
        "int (*p)[4];",
        "global int (n);",
        "struct s { const int a; int b; } v;",
        "void f(void) {} int n __attribute__((aligned(8)));",
        "void f(void) { if (1) { static global int n; } }",
        "void f(void) { static constant int *p; }",
        "#define D(x) global int x\nD(n);",
        "#define D global int n;\nD void f(void) {}",
        "#define D global int n;\n#define E D\nE void f(void) {}",
        "#define I(x) x\nI(int n;) void f(void) {}",
        "#define T global int t[] =\nT {1};",
        "#define S static\nvoid f(void) { S int n; }",
        "#define const\nconst int n = 0;",
        "#if A\nvoid f(int a) {\n#else\nvoid f(void) {\n#endif\n}\nint n;",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_variables(texts[i], true);
    }
}

TEST(a_definition_gets_both_hooks_or_neither)
{
    static const char *const cases[][2] = {
        {"void k(int a) {}", "void k(int a clweave_parameters(k) ) { clweave_prologue(k) }"},
        {"void k(a); { k(b); }",
         "void k(a clweave_parameters(k) ); { k(b clweave_arguments(k) ); }"},
        {"#define K kernel\nK void N(t)(a) {",
         "#define K kernel\nK void N(t)(a clweave_parameters(N(t)) ) { clweave_prologue(N(t)) "},
        {"void k(a) BEGIN int b; x = k(b);", NULL},
        {"void k(a)\n#endif\n{ void helper(b) {", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *hooked = cwi_cl_add_kernel_hooks(cases[i][0], (const char *[]){"k"}, 1);
        assert_string_equal(hooked, cases[i][1] ? cases[i][1] : cases[i][0]);
        free(hooked);
    }
}
