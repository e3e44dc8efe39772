/* PoCL and Oclgrind in one runtime. */
#include "clang/rig.h"

static size_t count_with(const cwi_program_facts *facts, const char *part)
{
    size_t count = 0;
    for (size_t i = 0; i < facts->listing_count; i++) {
        count += strstr(facts->listings[i], part) != NULL;
    }
    return count;
}

TEST(each_driver_gets_the_listing_of_its_own_text)
{
    static const char source[] = "kernel void k(global int *a) {\n"
                                 "#ifdef POCL_DEVICE_ADDRESS_BITS\n"
                                 "    *a = 4700 + POCL_DEVICE_ADDRESS_BITS;\n"
                                 "#else\n"
                                 "    *a = 4711;\n"
                                 "#endif\n"
                                 "}\n";
    rig own = rig_make();
    rig_open(&own, cw_runtime_params(.devices = "all"));
    assert_int_equal(cw_runtime_device_count(own.runtime), 2);
    for (int cached = 0; cached < 2; cached++) {
        const cwi_program_facts *facts = rig_build(&own, source, NULL);
        assert_int_equal(facts->listing_count, 2);
        assert_int_equal(count_with(facts, "i32 4764"), 1);
        assert_int_equal(count_with(facts, "i32 4711"), 1);
    }
    assert_has(listing_of(rig_build(&own, PLAIN_KERNEL, "-cl-std=CL1.2")), "4711");
    rig_remove(&own);
}
