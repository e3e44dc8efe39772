/* Which build options reach Clang. */
#include "reader/clang/clang.h"
#include "clang/rig.h"

TEST(only_known_options_are_passed_on)
{
    cwi_clang_options options;
    assert_true(cwi_clang_translate_options(
        " -D A=1 -DF(x)=x -I \"my folder\" -O3 -cl-nv-verbose -Wall -Werror\n-cl-std=CL2.0 "
        "-DQ=\"a - b\" -cl-fast-relaxed-math -cl-opt-disable -UB",
        &options));
    const char *expected[] = {"-DA=1", "-DF(x)=x", "-cl-std=CL2.0", "-cl-fast-relaxed-math", "-UB"};
    assert_null(options.refusal);
    assert_int_equal(options.arguments.count, sizeof expected / sizeof *expected);
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        assert_string_equal(options.arguments.items[i], expected[i]);
    }
    assert_string_equal(options.standard, "-cl-std=CL2.0");
    assert_int_equal(options.quoted_macros.count, 1);
    assert_string_equal(options.quoted_macros.items[0], "Q");
    cwi_clang_release_options(&options);
}

TEST(any_other_option_is_refused_by_name)
{
    static const char *const others[] = {
        "-Xclang",       "-fplugin=x.so", "@file",   "-o",           "-include",
        "-MD",           "-Wp,-DX",       "-Wa,x",   "-D@file",      "-D",
        "-fshort-enums", "-cl-std=CL9",   "file.cl", "-DF(x)=\"x\"", "-cl-ext=-all",
        "-DA=\"1 -DB\"",
    };
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        cwi_clang_options options;
        assert_true(cwi_clang_translate_options(others[i], &options));
        assert_non_null(options.refusal);
        assert_has(options.refusal, others[i], "leave it out");
        assert_int_equal(options.arguments.count, 0);
        cwi_clang_release_options(&options);
    }
}

TEST(options_keep_their_meaning_and_the_listing_is_not_optimised)
{
    static const char source[] = "kernel void k(global int *a) { int n = N; a[n] = sizeof 1.0; }";
    rig own = rig_make();
    rig_open(&own, NULL);
    assert_has(listing_of(rig_build(&own, source, "-D N=4711 -cl-mad-enable")), "alloca",
               "i32 4711", "store i32 8,");
    assert_has(
        listing_of(rig_build(&own, source, "-DN=\"4700 + 12\" -cl-single-precision-constant")),
        "i32 4712", "store i32 4,");
    rig_remove(&own);
}
