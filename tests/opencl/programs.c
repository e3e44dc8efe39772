/* Builds: included files, logs, fingerprints and signatures. */
#include "backend/opencl/compiler/source.h"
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

static cwi_cl_source prepare(const char *text, const char *options)
{
    cwi_cl_source prepared;
    cwi_error error = {0};
    cwi_cl_prepare_source(&(cwi_source){text, FOLDER "/main.cl", options}, &prepared, &error);
    assert_string_equal(cwi_error_text(&error), "");
    cwi_cl_release_source(&prepared);
    return prepared;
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
    /* PoCL 5 does not count a kernel's local variables. */
    assert_in_range(kernel->own_local_bytes[0],
                    strncmp(own->device->info.driver, "5.", 2) ? 256 : 0, 272);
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

static void the_fingerprint_covers_included_files_and_options(void **state)
{
    (void)state;
    const char *text = "#include \"outer.h\"\n";
    save("outer.h", "#include \"inner.h\"\n");
    save("inner.h", "#define A 1\n");
    uint64_t before = prepare(text, NULL).fingerprint;
    assert_int_equal(prepare(text, "").fingerprint, before);
    assert_int_not_equal(prepare(text, "-DB").fingerprint, before);
    uint64_t computed = prepare("#include NAME\n", "-DNAME=\"outer.h\"").fingerprint;
    save("inner.h", "#define A 2\n");
    assert_int_not_equal(prepare(text, NULL).fingerprint, before);
    assert_int_not_equal(prepare("#include NAME\n", "-DNAME=\"outer.h\"").fingerprint, computed);
}

static void the_scan_sees_what_a_part_could_notice(void **state)
{
    (void)state;
    save("size.h", "int n(void) { return get_global_size(0); }\n");
    assert_int_equal(prepare("get_global_id(0) // get_group_id\n\"barrier\" locale", NULL).uses, 0);
    assert_int_equal(prepare("#include \"size.h\"\n", NULL).uses, CWI_USES_SIZE);
    assert_int_equal(prepare("'\"' __local int a;", NULL).uses, CWI_USES_GROUPS);
    assert_int_equal(prepare("", "-DID=get_group_id").uses, CWI_USES_OFFSET | CWI_USES_GROUPS);
    assert_int_equal(prepare("#define G(x) get_##x\n", NULL).uses, CWI_USES_ALL);
    assert_int_equal(prepare("#include NAME\n", NULL).uses, CWI_USES_ALL);
    assert_null(prepare("#define BX get_group_id(0)\n", NULL).unsplittable);
    assert_non_null(prepare("#undef get_group_id\n", NULL).unsplittable);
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
        cmocka_unit_test(the_fingerprint_covers_included_files_and_options),
        cmocka_unit_test(the_scan_sees_what_a_part_could_notice),
    };
    return cmocka_run_group_tests(tests, open_rig, close_rig);
}
