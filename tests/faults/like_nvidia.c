/* With NVIDIA's quirks in CLWEAVE_QUIRKS, the backend really takes that driver's paths. */
#include "faults/layer.h"
#include "opencl/rig.h"
#include "support/test.h"

enum { ITEMS = 512, LAUNCHES = 1000 };

static const char source[] = "kernel void bump(global uint *a) { a[get_global_id(0)]++; }";

/* Every hundredth is timed. */
static cwi_buffer *add_launches(rig *own, cwi_launch_arg *arg, const char *rules)
{
    static const uint32_t zeros[ITEMS];
    cwi_buffer *counts = rig_device_buffer(own, sizeof zeros);
    rig_write(own, counts, zeros);
    *arg = rig_data(counts, 0);
    const cwi_kernel_facts *kernel = rig_kernel(own, "bump");
    fault_set_rules(rules);
    for (size_t i = 0; i < LAUNCHES; i++) {
        rig_launch(own, 0, kernel, ITEMS, arg)->timed = i % 100 == 99;
    }
    return counts;
}

TEST(few_launches_get_events_and_none_a_callback_or_the_drivers_choice)
{
    rig *own = rig_open(false, source, NULL);
    cwi_launch_arg arg;
    cwi_buffer *counts = add_launches(own, &arg, "drop-callbacks");
    rig_run(own);
    fault_tally tally = fault_read_tally();
    assert_in_range(tally.events, LAUNCHES / 100, LAUNCHES / 10);
    assert_int_equal(tally.faults + tally.unsized_launches + tally.misused, 0);
    assert_true(own->commands.items[own->commands.count - 1]->end > 0);
    uint32_t seen[ITEMS];
    rig_read(own, counts, seen);
    for (size_t i = 0; i < ITEMS; i++) {
        assert_int_equal(seen[i], LAUNCHES);
    }
    rig_close(own);
}

TEST(the_failure_of_a_launch_without_an_event_is_noticed)
{
    rig *own = rig_open(false, source, NULL);
    cwi_launch_arg arg;
    add_launches(own, &arg, "fail:clEnqueueNDRangeKernel:505");
    rig_wait(own);
    cwi_command **launches = own->commands.items + own->commands.count - LAUNCHES;
    assert_int_equal(launches[504]->outcome.status, CW_ERROR_DEVICE_FAULT);
    for (size_t i = 505; i < LAUNCHES; i++) {
        assert_int_not_equal(launches[i]->outcome.status, CW_OK);
    }
    rig_close(own);
    assert_int_equal(fault_read_tally().live, 0);
}

TEST(an_unknown_quirk_is_refused)
{
    char *quirks = cwi_strdup(getenv("CLWEAVE_QUIRKS"));
    assert_int_equal(setenv("CLWEAVE_QUIRKS", "chooses_slowly, -fast", 1), 0);
    cw_runtime *runtime = cw_runtime_create(NULL);
    assert_outcome(cw_runtime_status(runtime), CW_ERROR_INVALID, cw_runtime_error(runtime),
                   "CLWEAVE_QUIRKS", "'-fast'");
    cw_runtime_destroy(runtime);
    assert_int_equal(setenv("CLWEAVE_QUIRKS", quirks, 1), 0);
    free(quirks);
}
