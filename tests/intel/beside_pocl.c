/* One CPU, seen through Intel's driver and through PoCL. */
#include "support/test.h"

#include <string.h>

static void assert_opens(const char *list, size_t pocl, size_t others)
{
    cw_runtime *runtime = cw_runtime_create(cw_runtime_params(.devices = list));
    assert_outcome(cw_runtime_status(runtime), CW_OK, cw_runtime_error(runtime), "");
    size_t counts[2] = {0};
    for (size_t i = 0; i < cw_runtime_device_count(runtime); i++) {
        counts[!strstr(cw_device_describe(cw_runtime_device(runtime, i))->platform, "Portable")]++;
    }
    assert_int_equal(counts[0], pocl);
    assert_int_equal(counts[1], others);
    assert_ok(cw_runtime_destroy(runtime));
}

TEST(by_default_it_is_used_once_and_a_list_may_ask_for_both)
{
    assert_opens("default", 1, 0);
    assert_opens("default/2", 2, 0);
    assert_opens("all", 1, 1);
    assert_opens("0,1", 1, 1);
}
