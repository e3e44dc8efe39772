/* Clang must see what the driver sees. These run on PoCL, whose target is never SPIR. */
#include "base/text.h"
#include "clang/rig.h"

static int first_result(rig *own, const char *source, const char *options)
{
    int result = 0;
    cw_kernel *kernel = cw_kernel_create(
        own->runtime, cw_kernel_params(.source = source, .options = options, .name = "k"));
    cw_data *data = cw_data_create(
        own->runtime, cw_data_params(.type = CW_I32, .size = cw_size1(1), .host = &result));
    cw_graph *graph = cw_graph_create(own->runtime);
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(1),
                                              .args = CW_ARGS(cw_use(data))));
    assert_runs(graph);
    cw_graph_release(graph);
    cw_data_release(data);
    return result;
}

/* The kernel k must store one constant. */
static void assert_lists_what_runs(rig *own, const char *source, const char *options)
{
    cwi_phrase store = cwi_phrase_of("store i32 %d,", first_result(own, source, options));
    assert_has(listing_of(rig_build(own, source, options)), store.text);
}

TEST(lines_and_files_are_the_users)
{
    static const char helper[] =
        "#pragma once\n#if 0\n\n#endif\n\n\nint helper(int x) { return x; }";
    rig own = rig_make();
    scratch included = scratch_in(&own.folder, "helper.h");
    scratch_write(&included, helper, strlen(helper));
    rig_open(&own, NULL);
    const cwi_program_facts *facts =
        rig_build(&own,
                  "#include \"helper.h\"\n#include \"helper.h\"\n"
                  "#ifdef NOWHERE\n#include <none.h>\n#endif\n" PLAIN_KERNEL,
                  NULL);
    assert_has(listing_of(facts), included.path, "main.cl\"", "line: 7, type", "line: 6, type");
    assert_int_equal(facts->kernel_count, 1);
    assert_lacks(listing_of(facts), "clweave_branches");
    rig_remove(&own);
}

TEST(conditions_are_the_drivers)
{
    rig own = rig_make();
    rig_open(&own, NULL);
    assert_lists_what_runs(&own,
                           "#define GLUE(a, b) a##b\n"
                           "#define BITS GLUE(POCL_DEVICE_, ADDRESS_BITS)\n"
                           "#ifndef TILE\n#define TILE 16\n#endif\n"
                           "kernel void k(global int *a) { *a = TILE\n"
                           "#if defined(__SPIR__)\n + 100\n#elif BITS == 64\n + 200\n"
                           "#else\n#error unknown\n#endif\n"
                           "#if __has_builtin(__builtin_ia32_pause)\n + 1000\n#endif\n"
                           "#ifdef cl_amd_media_ops\n + 10000\n#endif\n"
                           "#if __OPENCL_C_VERSION__ > 120\n + 100000\n#endif\n"
                           "; }",
                           NULL);
    rig_remove(&own);
}

TEST(hundreds_of_conditions_are_told_apart)
{
    cwi_text text = {0};
    cwi_text_add(&text, "kernel void k(global int *a) { *a = 0\n");
    for (int i = 0; i < 200; i++) {
        cwi_text_print(&text, "#if (%d + POCL_DEVICE_ADDRESS_BITS) %% 7 < 3\n+ %d\n#endif\n", i,
                       i * i);
    }
    cwi_text_add(&text, "; }");
    char *source = cwi_text_finish(&text);
    rig own = rig_make();
    rig_open(&own, NULL);
    assert_lists_what_runs(&own, source, NULL);
    rig_remove(&own);
    free(source);
}

TEST(values_are_the_drivers)
{
    static const char source[] = "#define MAJOR __clang_major__\n"
                                 "kernel void k(global int *__out) {\n"
                                 "*__out = MAJOR + 100 * __OPENCL_C_VERSION__ + 100000 * BITS; }";
    rig own = rig_make();
    rig_open(&own, NULL);
    assert_lists_what_runs(&own, source, "-DBITS=POCL_DEVICE_ADDRESS_BITS");
    assert_lists_what_runs(&own, source, "-DBITS=1 -cl-std=CL1.2");
    rig_remove(&own);
}

TEST(the_language_is_the_drivers)
{
    static const char source[] = "kernel void k(global int *a) { *a = __OPENCL_C_VERSION__; }";
    rig own = rig_make();
    rig_open(&own, NULL);
    int version = first_result(&own, source, NULL);
    assert_has(listing_of(rig_build(&own, PLAIN_KERNEL, NULL)),
               cwi_phrase_of("!{i32 %d, i32 %d}", version / 100, version / 10 % 10).text);
    rig_remove(&own);
}

TEST(common_conditions_are_guessed_beside_the_drivers_build)
{
    rig own = rig_make();
    rig_fake_clang(&own, "exec \"$real\" \"$@\"");
    rig_open(&own, NULL);
    listing_of(rig_build(&own, PLAIN_KERNEL, NULL));
    size_t runs = rig_clang_runs(&own);
    listing_of(rig_build(&own,
                         "#ifndef TILE\n#define TILE 4\n#endif\n#ifdef cl_khr_fp64\n"
                         "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n" PLAIN_KERNEL,
                         NULL));
    /* One run for the guess and one for its listing. */
    assert_int_equal(rig_clang_runs(&own), runs + 2);
    rig_remove(&own);
}

TEST(what_cannot_be_settled_is_unlisted)
{
    static const struct {
        const char *source, *reason;
    } cases[] = {
        {"kernel void k(global int *a) { *a = __COUNTER__; }", "__COUNTER__"},
        {"#define GLUE(a, b) a##b\nkernel void k(global int *a) { *a = GLUE(__clang, _major__); }",
         "main.cl:2:"},
        {"kernel void k(global int *a) { *a = __has_builtin(__builtin_ia32_pause); }",
         "main.cl:1:"},
        {"\n\nkernel void k(global int *a) { *a = _cl_abs(*a); }", "main.cl:3:"},
        {"// ?\?/ \n\n" PLAIN_KERNEL, "trigraph"},
    };
    rig own = rig_make();
    rig_open(&own, NULL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_has(why_unlisted(rig_build(&own, cases[i].source, NULL)), cases[i].reason);
    }
    rig_remove(&own);
}

TEST(like_devices_and_imagined_ones_share_a_listing)
{
    rig own = rig_make();
    rig_fake_clang(&own, "exec \"$real\" \"$@\"");
    rig_open(&own, cw_runtime_params(.devices = "cpu/2", .cache = "", .simulate = 2));
    assert_has(listing_of(rig_build(&own, PLAIN_KERNEL, NULL)), "4711");
    assert_int_equal(rig_clang_runs(&own), 1);
    rig_remove(&own);
}
