/* Builds: included files, logs, fingerprints and signatures. */
#include "backend/opencl/source/source.h"
#include "base/text.h"
#include "opencl/rig.h"
#include "support/scratch.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "kernels \"of\" mine"

static const char signatures[] =
    "typedef float real; typedef real other; typedef uint3 triple; typedef global short *row;\n"
    "typedef struct { int a; char b; } pair;\n"
    "kernel void plain(global const float4 *a, constant uchar *b, local int *c, unsigned int d,\n"
    "                  float3 e, global void *f, read_only image2d_t g, write_only image2d_t h,\n"
    "                  read_only image3d_t i, sampler_t j, read_only image1d_t k) {}\n"
    "kernel void named(global other *restrict a, real b, triple c, pair d, row e) {}\n"
    "__attribute__((reqd_work_group_size(4, 2, 1))) kernel void tiled(global int *a) {\n"
    "    local int t[64]; t[a[0]] = a[3]; barrier(CLK_LOCAL_MEM_FENCE); a[1] = t[a[2]]; }\n";

static scratch home;

static void save(const char *name, const char *text)
{
    FILE *file = fopen(cwi_phrase_of(FOLDER "/%s", name).text, "wb");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void assert_parameter(const cwi_kernel_facts *kernel, size_t position,
                             cw_parameter_kind kind, cw_type type, size_t width, size_t bytes)
{
    const cw_parameter *parameter = &kernel->parameters[position];
    assert_int_equal(parameter->name[0], 'a' + position);
    assert_int_equal(parameter->kind, kind);
    assert_int_equal(parameter->type, type);
    assert_int_equal(parameter->width, width);
    assert_int_equal(parameter->bytes, bytes);
}

static void a_signature_comes_from_the_driver(void **state)
{
    rig *own = *state;
    assert_int_equal(own->program->kernel_count, 3);
    const cwi_kernel_facts *kernel = rig_kernel(own, "plain");
    assert_int_equal(kernel->parameter_count, 11);
    assert_parameter(kernel, 0, CW_PARAMETER_GLOBAL, CW_F32, 4, 16);
    assert_parameter(kernel, 1, CW_PARAMETER_CONSTANT, CW_U8, 1, 1);
    assert_parameter(kernel, 2, CW_PARAMETER_LOCAL, CW_I32, 1, 4);
    assert_parameter(kernel, 3, CW_PARAMETER_VALUE, CW_U32, 1, 4);
    assert_parameter(kernel, 4, CW_PARAMETER_VALUE, CW_F32, 3, 16);
    assert_parameter(kernel, 5, CW_PARAMETER_GLOBAL, CW_RECORD, 1, 0);
    assert_parameter(kernel, 6, CW_PARAMETER_IMAGE2D, CW_RECORD, 1, 0);
    assert_parameter(kernel, 8, CW_PARAMETER_IMAGE3D, CW_RECORD, 1, 0);
    assert_parameter(kernel, 9, CW_PARAMETER_SAMPLER, CW_RECORD, 1, 0);
    assert_parameter(kernel, 10, CW_PARAMETER_UNSUPPORTED, CW_RECORD, 1, 0);
    for (size_t i = 0; i < 10; i++) {
        assert_int_equal(kernel->parameters[i].read_only, i == 0 || i == 1 || i == 6 || i == 8);
        assert_int_equal(kernel->parameters[i].write_only, i == 7);
    }
    kernel = rig_kernel(own, "tiled");
    assert_memory_equal(kernel->required_local, ((size_t[]){4, 2, 1}), sizeof(size_t[3]));
    /* PoCL 5 does not count a kernel's local variables, and rusticl counts them twice. */
    assert_in_range(kernel->own_local_bytes[0],
                    strncmp(own->device->info.driver, "5.", 2) ? 256 : 0, 512);
}

static void typedefs_are_resolved(void **state)
{
    const cwi_kernel_facts *kernel = rig_kernel(*state, "named");
    assert_parameter(kernel, 0, CW_PARAMETER_GLOBAL, CW_F32, 1, 4);
    assert_parameter(kernel, 1, CW_PARAMETER_VALUE, CW_F32, 1, 4);
    assert_parameter(kernel, 2, CW_PARAMETER_VALUE, CW_U32, 3, 16);
    assert_parameter(kernel, 3, CW_PARAMETER_VALUE, CW_RECORD, 1, 8);
    assert_parameter(kernel, 4, CW_PARAMETER_GLOBAL, CW_I16, 1, 2);
}

static void a_log_names_the_users_files_and_lines(void **state)
{
    rig *own = *state;
    /* Intel's logs cut a file's name off at a quotation mark. */
    if (strstr(own->device->info.platform, "Intel")) {
        skip();
    }
    save("once.h", "\xef\xbb\xbf#pragma once\r\n#include \"guard.h\"\r\nstruct s { int a; };\r\n"
                   "int f(void) { return wrong_a; }");
    save("guard.h", "#ifndef G\n#define G\n#include \"once.h\"\n#include \"guard.h\"\n#endif\n");
    const char *text = "/* #include \"absent.h\"\n"
                       " */ #include \"once.h\" /* one\n"
                       "two */\n"
                       "#include <once.h>\n"
                       "int g(void) { return wrong_b; }\n"
                       "#if 0\n"
                       "#include \"guard.h\"\n"
                       "#endif\n"
                       "int h(void) { return wrong_c; }\n";
    cwi_error error = {0};
    assert_null(own->backend->functions->build(
        own->backend, &(cwi_source){.text = text, .file = FOLDER "/main.cl"}, &error));
    assert_int_equal(error.status, CW_ERROR_BUILD);
    assert_contains(error.message, FOLDER "/once.h:4:22:");
    assert_contains(error.message, FOLDER "/main.cl:5:22:");
    assert_contains(error.message, FOLDER "/main.cl:9:22:");
    assert_null(strstr(error.message, "redefinition"));
    assert_null(strstr(error.message, "guard"));
    cwi_error_clear(&error);
}

static void a_log_that_ignores_line_directives_is_translated(void **state)
{
    (void)state;
    char *log = cwi_cl_translate_log("<kernel>:3:7: error: x\n  x\n<kernel>:5:1: note\n\n",
                                     "#line 1 \"a.cl\"\n\nx\n#line 40 \"b\\\".h\"\ny\n");
    assert_string_equal(log, "a.cl:2:7: error: x\n  x\nb\".h:40:1: note");
    free(log);
}

static cwi_program_facts *build(rig *own, const char *text, const char *options)
{
    cwi_error error = {0};
    cwi_program_facts *program = own->backend->functions->build(
        own->backend, &(cwi_source){.text = text, .file = FOLDER "/main.cl", .options = options},
        &error);
    assert_string_equal(cwi_error_text(&error), "");
    return program;
}

static uint64_t fingerprint_of(rig *own, const char *text, const char *options)
{
    cwi_program_facts *program = build(own, text, options);
    uint64_t fingerprint = program->fingerprint;
    own->backend->functions->release_program(own->backend, program);
    return fingerprint;
}

static void the_fingerprint_covers_files_that_macros_name(void **state)
{
    const char *text = "#define S(x) #x\n#define Q(x) S(x)\n#include Q(NAME.h)\n";
    save("outer.h", "#define INNER <inner.h>\n#include INNER\n");
    save("inner.h", "kernel void k(int a) {} // 1\n");
    uint64_t before = fingerprint_of(*state, text, "-DNAME=outer");
    assert_int_equal(fingerprint_of(*state, text, "-DNAME=outer"), before);
    save("inner.h", "kernel void k(int a) {} // 2\n");
    assert_int_not_equal(fingerprint_of(*state, text, "-DNAME=outer"), before);
}

static void headers_that_all_include_each_other_build(void **state)
{
    enum { HEADERS = 24 };
    for (unsigned i = 0; i < HEADERS; i++) {
        cwi_text text = {0};
        cwi_text_print(&text,
                       i % 3 == 0   ? "#pragma once\n#if 1\n"
                       : i % 3 == 1 ? "#ifndef H%u\n"
                                    : "#if !defined(H%u)\n",
                       i);
        cwi_text_print(&text, "#define H%u\n/* %4000s */\n", i, "");
        for (unsigned other = 0; other < HEADERS; other++) {
            cwi_text_print(&text, "#include \"h%u.h\"\n", other);
        }
        cwi_text_print(&text, "kernel void k%u(int a) {}\n#endif\n", i);
        char *contents = cwi_text_finish(&text);
        save(cwi_phrase_of("h%u.h", i).text, contents);
        free(contents);
    }
    rig *own = *state;
    cwi_program_facts *program =
        build(own, "#if 0\n#include \"h5.h\"\n#endif\n#include \"h0.h\"\n", NULL);
    assert_int_equal(program->kernel_count, HEADERS);
    own->backend->functions->release_program(own->backend, program);
}

static void a_file_that_includes_itself_without_end_is_refused(void **state)
{
    rig *own = *state;
    save("loop.h", "#include \"loop.h\"\n#include \"loop.h\"\n");
    cwi_error error = {0};
    assert_null(own->backend->functions->build(
        own->backend, &(cwi_source){.text = "#include \"loop.h\"\n", .file = FOLDER "/main.cl"},
        &error));
    assert_contains(error.message, "without end");
    cwi_error_clear(&error);
}

static void only_what_is_compiled_keeps_a_kernel_whole(void **state)
{
    rig *own = *state;
    const char *text = "#ifdef WANTED\n#define GROUP \"mov.u32 %0, %ctaid.x;\" barrier\n#endif\n"
                       "kernel void k(int a) {}\n";
    for (int wanted = 0; wanted < 2; wanted++) {
        cwi_program_facts *program = build(own, text, wanted ? "-DWANTED" : NULL);
        assert_int_equal(program->kernel_count, 1);
        cwi_error error = {0};
        cwi_kernel_facts *kernel =
            own->backend->functions->open_kernel(own->backend, program, "k", &error);
        assert_int_equal(kernel->unsplittable != NULL, wanted);
        assert_int_equal(kernel->observes_groups, wanted);
        own->backend->functions->release_kernel(own->backend, kernel);
        own->backend->functions->release_program(own->backend, program);
    }
}

static void a_variant_has_the_files_as_they_were(void **state)
{
    rig *own = *state;
    save("gone.h", "kernel void k(global int *a) { *a = get_global_size(0); }\n");
    cwi_program_facts *program = build(own, "#include NAME\n", "-DNAME=<gone.h>");
    assert_int_equal(unlink(FOLDER "/gone.h"), 0);
    cwi_error error = {0};
    cwi_kernel_facts *kernel =
        own->backend->functions->open_kernel(own->backend, program, "k", &error);
    const cwi_launch part = {
        .kernel = kernel->handle, .rank = 1, .range = {8, 1, 1}, .extent = {4, 1, 1}};
    assert_int_equal(
        own->backend->functions->variant(own->backend, 0, &part, true, CWI_VARIANT_AWAIT).state,
        CWI_VARIANT_READY);
    own->backend->functions->release_kernel(own->backend, kernel);
    own->backend->functions->release_program(own->backend, program);
}

static int open_rig(void **state)
{
    *state = rig_open(true, signatures, NULL);
    home = scratch_make();
    return chdir(home.path) || mkdir(FOLDER, 0777);
}

static int close_rig(void **state)
{
    scratch_remove(&home);
    return rig_teardown(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signature_comes_from_the_driver),
        cmocka_unit_test(typedefs_are_resolved),
        cmocka_unit_test(a_log_names_the_users_files_and_lines),
        cmocka_unit_test(a_log_that_ignores_line_directives_is_translated),
        cmocka_unit_test(the_fingerprint_covers_files_that_macros_name),
        cmocka_unit_test(headers_that_all_include_each_other_build),
        cmocka_unit_test(a_file_that_includes_itself_without_end_is_refused),
        cmocka_unit_test(only_what_is_compiled_keeps_a_kernel_whole),
        cmocka_unit_test(a_variant_has_the_files_as_they_were),
    };
    return cmocka_run_group_tests(tests, open_rig, close_rig);
}
