/* Slow and failing builds of variants, and the ways of other drivers, as the layer plays them. */
#include "faults/layer.h"
#include "opencl/rig.h"
#include "support/test.h"

#include <uv.h>

enum { ITEMS = 64 };

static const char source[] =
    "kernel void bump(global uint *a) { a[get_global_id(0)] += get_global_size(0); }\n"
    "kernel void other(global uint *a) { a[get_global_id(0)] = 7; }\n";

static size_t calls_of(const char *wanted)
{
    size_t count = 0;
    const char *name = NULL;
    for (size_t i = 0; (name = fault_read_calls(i, &count)) && strcmp(name, wanted) != 0; i++) {
    }
    return name ? count : 0;
}

static cwi_buffer *zeros(rig *own)
{
    cwi_buffer *buffer = rig_device_buffer(own, ITEMS * sizeof(uint32_t));
    rig_write(own, buffer, (const uint32_t[ITEMS]){0});
    return buffer;
}

static cwi_launch first_half(const cwi_kernel_facts *kernel, const cwi_launch_arg *arg)
{
    return (cwi_launch){.args = arg,
                        .arg_count = 1,
                        .kernel = kernel->handle,
                        .rank = 1,
                        .range = {ITEMS, 1, 1},
                        .extent = {ITEMS / 2, 1, 1}};
}

static cwi_variant_status status_of(rig *own, const cwi_launch *part, bool sliced,
                                    cwi_variant_request request)
{
    return own->backend->functions->variant(own->backend, 0, part, sliced, request);
}

static size_t await_reports(rig *own, size_t count)
{
    pthread_mutex_lock(&own->lock);
    while (own->reported < count) {
        pthread_cond_wait(&own->changed, &own->lock);
    }
    size_t reported = own->reported;
    pthread_mutex_unlock(&own->lock);
    return reported;
}

TEST(a_build_holds_up_only_its_launch_and_what_waits_for_that)
{
    fault_set_rules("");
    rig *own = rig_open(false, source, NULL);
    const cwi_kernel_facts *kernel = rig_kernel(own, "bump");
    const cwi_launch_arg args[] = {rig_data(zeros(own), 0), rig_data(zeros(own), 0)};
    size_t before = own->submitted;
    fault_hold_builds(true);
    rig_launch(own, 0, kernel, ITEMS, &args[0]);
    cwi_command *part = rig_add(own, CWI_LAUNCH, 0);
    part->launch = first_half(kernel, &args[0]);
    const cwi_command *behind = rig_launch(own, 0, kernel, ITEMS, &args[0]);
    rig_order(behind, rig_launch(own, 1, kernel, ITEMS, &args[0]));
    rig_launch(own, 2, kernel, ITEMS, &args[1]);
    rig_submit(own);
    size_t reported = await_reports(own, before + 2) - before;
    cwi_variant_state state_meanwhile = status_of(own, &part->launch, false, CWI_VARIANT_ASK).state;
    fault_hold_builds(false);
    assert_int_equal(reported, 2);
    assert_int_equal(state_meanwhile, CWI_VARIANT_BUILDING);
    rig_run(own);
    assert_true(part->building.end > part->building.start);
    uint32_t seen[ITEMS];
    rig_read(own, args[0].buffer, seen);
    assert_int_equal(seen[0], 4 * ITEMS);
    assert_int_equal(seen[ITEMS - 1], 3 * ITEMS);
    rig_close(own);
    assert_int_equal(fault_read_tally().misused, 0);
}

TEST(the_planner_sees_a_variant_come_and_one_build_serves_all_kernels)
{
    rig *own = rig_open(false, source, NULL);
    cwi_launch part = first_half(rig_kernel(own, "bump"), NULL);
    cwi_launch neighbour = first_half(rig_kernel(own, "other"), NULL);
    cwi_launch whole = part;
    whole.extent[0] = ITEMS;
    fault_set_rules("");
    assert_int_equal(status_of(own, &whole, false, CWI_VARIANT_ASK).state, CWI_VARIANT_READY);
    cwi_variant_status status = status_of(own, &part, true, CWI_VARIANT_ASK);
    assert_true(status.state == CWI_VARIANT_ABSENT && status.seconds > 0);
    assert_int_equal(status_of(own, &part, true, CWI_VARIANT_START).state, CWI_VARIANT_BUILDING);
    assert_int_equal(status_of(own, &part, true, CWI_VARIANT_AWAIT).state, CWI_VARIANT_READY);
    status = status_of(own, &neighbour, true, CWI_VARIANT_ASK);
    assert_true(status.state == CWI_VARIANT_READY && status.seconds == 0);
    assert_int_equal(calls_of("clBuildProgram"), 1);
    rig_close(own);
}

/* The edit of `odd` misses its call, so the build for all kernels fails, and then its own too. */
TEST(a_kernel_that_cannot_be_edited_leaves_its_neighbours_their_slices)
{
    rig *own = rig_open(false,
                        "#define CALL(f) f(a)\n"
                        "kernel void odd(global uint *a) { a[get_global_id(0)] += 1; }\n"
                        "kernel void caller(global uint *a) { CALL(odd); }\n"
                        "kernel void tiled(global uint *a) { local volatile uint t[1];\n"
                        "    t[0] = 10; a[get_global_id(0)] += t[0]; }\n",
                        NULL);
    const cwi_launch_arg arg = rig_data(zeros(own), ITEMS / 2 * sizeof(uint32_t));
    fault_set_rules("");
    const char *const names[] = {"tiled", "odd"};
    for (size_t i = 0; i < 2; i++) {
        cwi_launch part = first_half(rig_kernel(own, names[i]), &arg);
        part.offset[0] = ITEMS / 2;
        rig_add(own, CWI_LAUNCH, 0)->launch = part;
    }
    rig_run(own);
    assert_int_equal(calls_of("clBuildProgram"), 4);
    uint32_t seen[ITEMS];
    rig_read(own, arg.buffer, seen);
    for (size_t i = 0; i < ITEMS; i++) {
        assert_int_equal(seen[i], i < ITEMS / 2 ? 11 : 0);
    }
    rig_close(own);
}

TEST(a_program_may_be_released_while_its_variants_are_being_built)
{
    rig *own = rig_open(false, source, NULL);
    cwi_launch part = first_half(rig_kernel(own, "bump"), NULL);
    fault_set_rules("");
    fault_hold_builds(true);
    status_of(own, &part, false, CWI_VARIANT_START);
    status_of(own, &part, true, CWI_VARIANT_START);
    while (calls_of("clCreateProgramWithSource") == 0) {
        uv_sleep(1);
    }
    own->backend->functions->release_kernel(own->backend, own->kernels.items[--own->kernels.count]);
    own->backend->functions->release_program(own->backend, own->program);
    own->program = NULL;
    fault_hold_builds(false);
    rig_close(own);
    assert_int_equal(calls_of("clBuildProgram"), 1);
    assert_int_equal(fault_read_tally().live, 0);
}

TEST(a_build_that_the_driver_refused_is_tried_again_by_a_later_launch)
{
    rig *own = rig_open(false, source, NULL);
    const cwi_launch_arg arg = rig_data(zeros(own), 0);
    cwi_launch part = first_half(rig_kernel(own, "bump"), &arg);
    fault_set_rules("refuse:clBuildProgram:1");
    assert_int_equal(status_of(own, &part, false, CWI_VARIANT_AWAIT).state, CWI_VARIANT_FAILED);
    cwi_command *refused = rig_add(own, CWI_LAUNCH, 0);
    refused->launch = part;
    rig_wait(own);
    assert_contains(cwi_error_text(&refused->outcome), "variant");
    assert_contains(cwi_error_text(&refused->outcome), "CL_OUT_OF_RESOURCES");
    rig_add(own, CWI_LAUNCH, 0)->launch = part;
    rig_run(own);
    rig_close(own);
}

TEST(a_program_is_split_although_its_driver_counts_code_as_variables)
{
    fault_set_rules("count-code");
    rig *own = rig_open(false, source, "-cl-std=CL3.0");
    assert_null(rig_kernel(own, "bump")->unsplittable);
    assert_int_equal(fault_read_tally().faults, 1);
    rig_close(own);
}

/* By such stamps a launch would take a nanosecond at most. */
static void assert_timed_by_the_host(const char *rules)
{
    enum { LAUNCHES = 8 };
    fault_set_rules(rules);
    rig *own = rig_open(false, source, NULL);
    const cwi_kernel_facts *kernel = rig_kernel(own, "bump");
    const cwi_launch_arg arg = rig_data(zeros(own), 0);
    cwi_command *last = NULL;
    for (size_t i = 0; i < LAUNCHES; i++) {
        uv_sleep(5);
        last = rig_launch(own, 0, kernel, ITEMS, &arg);
        last->timed = true;
        rig_run(own);
    }
    assert_true(fault_read_tally().faults > 0);
    assert_true(last->end - last->start > 100e-9);
    rig_close(own);
}

TEST(stamps_that_do_not_keep_time_are_not_believed)
{
    assert_timed_by_the_host("stamps:0");
    assert_timed_by_the_host("stamps:100000");
}
