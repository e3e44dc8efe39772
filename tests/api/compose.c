/* Composes programs from macros, includes, attributes, barriers and the work-item functions. */
#include "api/compose.h"

#include "base/text.h"
#include "support/dice.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *const files[][2] = {
    {"lib/tuned.h", "#if __has_include(\"fast.h\") && !__has_include(\"absent.h\")\n"
                    "#include \"fast.h\"\n#else\n#define TUNED 1\n#endif\n"},
    {"lib/fast.h", "#define TUNED 7\n"},
    {"fast.h", "#define TUNED 9\n"},
    {"lib/asks.h", "#define HAS(name) __has_include(name)\n"
                   "#if HAS(\"tuned.h\")\n#define ASKED 3\n#else\n#define ASKED 4\n#endif\n"},
    {"ping.h", "#ifndef PING\n#define PING\n#include \"lib/pong.h\"\n"
               "uint ping(void) { return pong() + __LINE__; }\n#endif\n"},
    {"lib/pong.h", "#ifdef __OPENCL_VERSION__\r\n#pragma once\r\n#endif\r\n"
                   "uint pong(void) { return get_global_size(0); }\r\n#include \"../ping.h\"\r\n"},
    {"items.h", "ITEM(3) ITEM(5)\n"},
    {"lib/size_2.h", "#define NAMED (get_global_size(1) + get_global_offset(0))\n"},
    {"again.h", "#ifndef SECOND\n#define SECOND\n#include \"again.h\"\n#elif !defined THIRD\n"
                "#define THIRD\n#include \"again.h\"\n#else\n#define AGAIN 11\n#endif\n"},
};

/* Text before the kernels, and an expression that shows what it came to. */
static const char *const preambles[][2] = {
    {"#include \"lib/tuned.h\"\n", "TUNED"},
    {"#include \"lib/asks.h\"\n", "ASKED"},
    {"#if 0\n#include \"ping.h\"\n#endif\n%:include \"ping.h\"\n#include \"lib/pong.h\"\n",
     "ping()"},
    {"#define ITEM(n) + n\nenum { FIRST = 0\n#include \"items.h\"\n};\n#undef ITEM\n"
     "#define ITEM(n) * n\nenum { PRODUCT = 1\n#include \"items.h\"\n};\n",
     "FIRST + 100 * PRODUCT"},
    {"#define SPELL(x) #x\n#define QUOTE(x) SPELL(x)\n#define SIZED size_2\n"
     "#include QUOTE(lib/SIZED.h)\n",
     "NAMED"},
    {"#include \"again.h\"\n", "AGAIN"},
    {"#ifndef __OPENCL_VERSION__\n#include <absent.h>\n#define get_global_id(axis) 0\n"
     "#define kernel\nvoid f(void) { enqueue_kernel(); }\n#endif\n",
     "__LINE__"},
    {"#if defined get_global_id || defined(get_work_dim)\n#define SEEN 1\n#else\n"
     "#define SEEN 2\n#endif\n",
     "SEEN"},
    {"#undef get_global_offset\n", "get_global_offset(0) + get_global_offset(1)"},
    {"uint twice(uint axis) { return 2 * get_global_size(axis); }\n"
     "#undef get_global_size\n#define get_global_size(axis) twice(axis)\n",
     "get_global_size(0)"},
    {"#line 500\n#if 1\n#endif\nenum { LINE = __LINE__ };\n", "LINE + get_glo\\\nbal_size(0)"},
    {"constant uint table[4] = {1, 2, 3, 4};\n", "table[at & 3]"},
    {"kernel void odd(global struct { int a; } *p, struct { int b; } s) { p->a = s.b; }\n", "1"},
};

/* None of these may reach generated code. */
static const char *const endings[] = {
    "#define long char\n", "#define uint float\n", "#define char float\n",
    "#define void int\n",  "#define unsigned\n",   "#define sizeof(x) 1\n",
};

static const char *const options[] = {"", "-Dd=2 -Di=1", "-D to=0 -Dname=1 -Da=p0 -Db=p1"};

static const char ids[] =
    "    MIX(get_work_dim()); MIX(get_global_offset(0)); MIX(get_global_offset(2));\n"
    "    for (uint axis = 0; axis < AXES + (width > 0); axis++) {\n"
    "        MIX(get_global_id(axis)); MIX(get_global_size(axis)); }\n"
    "#if __OPENCL_C_VERSION__ >= 200\n    MIX(get_global_linear_id());\n#endif\n";

static const char *const group_parts[] = {
    "    for (uint axis = 0; axis < AXES + (width > 0); axis++) {\n"
    "        MIX(get_group_id(axis)); MIX(get_num_groups(axis));\n"
    "        MIX(get_local_id(axis)); MIX(get_local_size(axis)); }\n"
    "#if __OPENCL_C_VERSION__ >= 200\n"
    "    MIX(get_local_linear_id()); MIX(get_enqueued_local_size(0));\n#endif\n",
    "    tile[own] = in[at]; barrier(CLK_LOCAL_MEM_FENCE); MIX(tile[15 - own]);\n",
    "    tile[own] = own; barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (get_group_id(0) + 1 < width / 16) {\n"
    "        for (uint n = 0; n < (width > 0); n++) { tile[own] += 1; "
    "barrier(CLK_LOCAL_MEM_FENCE); }\n"
    "        if (own == 0) MIX(tile[1]);\n    } else {\n"
    "        for (uint n = 0; n < (width > 0); n++) { tile[own] *= 2; "
    "barrier(CLK_LOCAL_MEM_FENCE); }\n"
    "        if (own == 0) MIX(tile[2]);\n    }\n",
};

typedef enum shape { PLAIN, DECLARED, CALLED, ALIASED, PASTED, APART, SHAPES } shape;

#define PARAMETERS                                                                                 \
    "(global const word *restrict const in, global ulong *out, word width, uint height)"

/* In a macro, a body has no directives and lies on one line. */
static void write_body(cwi_text *text, const composed *program, dice *luck, const char *shown,
                       shape form)
{
    cwi_text body = {0};
    bool has_tile =
        program->local[0] && form != CALLED && (form != APART || program->may_call_local_kernels);
    cwi_text_add(&body, has_tile ? "{ local uint tile[16];\n" : "{\n");
    cwi_text_add(&body, "    size_t at = get_global_id(0) + width * (get_global_id(1) + "
                        "height * get_global_id(2));\n    ulong hash = in[at];\n");
    cwi_text_print(&body, "%s%s%s", shown, ids, program->local[0] ? group_parts[0] : "");
    if (has_tile) {
        cwi_text_print(&body,
                       "    uint own = get_local_id(0) + get_local_size(0) * (get_local_id(1) + "
                       "get_local_size(1) * get_local_id(2));\n    SUB_GROUPS\n%s",
                       group_parts[roll_between(luck, 1, 2)]);
    }
    cwi_text_add(&body, "    out[at] = hash; }\n");
    char *lines = cwi_text_finish(&body);
    bool skips = false;
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && rest;) {
        bool is_directive = *line == '#';
        skips = is_directive ? !skips : skips;
        if (form != PASTED) {
            cwi_text_print(text, "%s\n", line);
        } else if (!skips && !is_directive) {
            cwi_text_print(text, "%s%s\n", line, line[strlen(line) - 1] == '\\' ? "" : " \\");
        }
    }
    cwi_text_add(text, "\n");
    free(lines);
}

static void write_kernel(cwi_text *text, const composed *program, dice *luck, const char *shown,
                         unsigned number, shape form)
{
    const size_t *local = program->local;
    cwi_phrase attributes = {""};
    if (local[0] && roll_percent(luck, 50)) {
        attributes = cwi_phrase_of("__attribute__((reqd_work_group_size(%zu, %zu, %zu)))", local[0],
                                   local[1], local[2]);
    } else if (roll_percent(luck, 50)) {
        attributes = cwi_phrase_of("__attribute__((vec_type_hint(float4)))");
    }
    const char *sized = local[0] && form != APART && form != CALLED ? "SUB_GROUP_SIZE" : "";
    if (form == DECLARED) {
        cwi_text_print(text, "kernel void k%u" PARAMETERS ";\n", number);
    }
    if (form == PASTED) {
        cwi_text_print(text, "#define MAKE%u(number) %s %s __kernel void k##number" PARAMETERS,
                       number, sized, attributes.text);
    } else if (form == APART) {
        cwi_text_print(text, "#define HEAD%u %s kernel void k%u" PARAMETERS "\nHEAD%u ", number,
                       attributes.text, number, number);
    } else if (form == ALIASED) {
        cwi_text_print(text, "#define NAME%u k%u\n%s KERNEL NAME%u" PARAMETERS " %s\n", number,
                       number, sized, number, attributes.text);
    } else {
        cwi_text_print(text, "%s kernel %s void k%u" PARAMETERS "\n", sized, attributes.text,
                       number);
    }
    write_body(text, program, luck, shown, form);
    if (form == PASTED) {
        cwi_text_print(text, "MAKE%u(%u)\n", number, number);
    } else if (form == CALLED) {
        cwi_text_print(text,
                       "kernel void caller%u" PARAMETERS " { k%u(in, out, width, height); }\n",
                       number, number);
    }
}

static void save(const scratch *folder, const char *name, const char *text)
{
    scratch file = scratch_in(folder, name);
    scratch_write(&file, text, strlen(text));
}

static composed draw_launch(uint64_t seed, dice *luck, const char *standard)
{
    /* A driver may leave the last work-group of the odd ranges short. */
    static const size_t ranges[2][3][3] = {{{4099, 1, 1}, {32, 131, 1}, {8, 4, 131}},
                                           {{4096, 1, 1}, {32, 128, 1}, {8, 4, 128}}};
    static const size_t locals[3][3] = {{16, 1, 1}, {8, 2, 1}, {4, 2, 2}};
    bool grouped = seed % 4 != 0;
    composed program = {.rank = 1 + seed % 3};
    memcpy(program.range, ranges[grouped][program.rank - 1], sizeof program.range);
    if (grouped) {
        memcpy(program.local, locals[program.rank - 1], sizeof program.local);
    }
    const char *definitions = ROLL_ONE_OF(luck, options);
    (void)snprintf(program.options, sizeof program.options, "%s %s", seed % 2 ? "" : standard,
                   definitions);
    return program;
}

composed compose(uint64_t seed, const abilities *driver, const scratch *folder)
{
    dice luck = {seed};
    composed program = draw_launch(seed, &luck, driver->standard);
    program.may_call_local_kernels = driver->calls_local_kernels;
    cwi_text text = {0};
    cwi_text shown = {0};
    for (size_t i = 0; i < COUNT_OF(preambles); i++) {
        if (roll_percent(&luck, 50)) {
            cwi_text_add(&text, preambles[i][0]);
            cwi_text_print(&shown, "    MIX(%s);\n", preambles[i][1]);
        }
    }
    cwi_text_add(&text, "typedef uint word;\n#define KERNEL __kernel void\n"
                        "#define MIX(value) hash = hash * 1000003 + (value)\n");
    /* Past the third axis of three, rusticl answers as for the third. */
    cwi_text_print(&text, "#define AXES %d\n", program.rank == 3 ? 2 : 4);
    /* Every other seed with work-groups, as a called kernel cannot have this. */
    bool has_sub_groups = program.local[0] && seed % 2;
    cwi_text_add(&text, has_sub_groups ? "#ifdef cl_intel_required_subgroup_size\n" : "#if 0\n");
    cwi_text_add(&text, "#define SUB_GROUP_SIZE __attribute__((intel_reqd_sub_group_size(8)))\n"
                        "#define SUB_GROUPS MIX(sub_group_reduce_add(in[at]));\n"
                        "#else\n#define SUB_GROUP_SIZE\n#define SUB_GROUPS\n#endif\n");
    char *expressions = cwi_text_finish(&shown);
    for (unsigned number = 0; number < COMPOSED_KERNELS; number++) {
        size_t shapes = !program.local[0]                               ? PASTED
                        : has_sub_groups || !driver->counts_local_bytes ? APART
                                                                        : SHAPES;
        write_kernel(&text, &program, &luck, expressions, number, (shape)roll_below(&luck, shapes));
    }
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        cwi_text_add(&text, roll_percent(&luck, 50) ? endings[i] : "");
    }
    free(expressions);
    program.text = cwi_text_finish(&text);
    (void)mkdir(scratch_in(folder, "lib").path, 0777);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        save(folder, files[i][0], files[i][1]);
    }
    save(folder, "main.cl", program.text);
    return program;
}
