/* What the runtime does after a refused allocation or the loss of a device. */
#include "runtime/runtime.h"
#include "sim/rig.h"

enum { ITEMS = 4096, ARRAY_BYTES = ITEMS * sizeof(uint32_t), CHAIN = 12 };

/* Runs and checks a chain in which each step writes an array of its own. */
static void run_chain(const rig *r)
{
    cw_data *arrays[CHAIN] = {rig_ramp(r, "start", cw_size1(ITEMS))};
    cw_graph *graph = cw_graph_create(r->runtime);
    for (size_t i = 1; i < CHAIN; i++) {
        arrays[i] = rig_data(r, "link", cw_size1(ITEMS));
        rig_add_step(r, graph, arrays[i - 1], arrays[i], RIG_ANYWHERE);
    }
    assert_runs(graph);
    uint32_t scale = 1;
    for (size_t i = 0; i < CHAIN; i++, scale *= 3) {
        assert_line(arrays[i], scale, scale / 2);
    }
}

TEST(a_refused_allocation_is_tried_again)
{
    for (size_t nth = 1; nth <= CHAIN; nth++) {
        rig r = {.device_count = 1, .refusal_in = nth};
        rig_open(&r);
        run_chain(&r);
        assert_int_equal(r.refusals, 1);
        rig_close(&r);
    }
}

TEST(the_refusals_of_a_cancelled_task_do_not_count_against_the_next)
{
    for (size_t refusals = 1; refusals <= 3; refusals++) {
        rig r = {
            .devices = {{.memory_bytes = 2 * (size_t)ARRAY_BYTES, .max_allocation_bytes = 1 << 30}},
            .device_count = 1};
        rig_open(&r);
        cw_size large = cw_size1((size_t)4 * ITEMS);
        cw_graph *graph = cw_graph_create(r.runtime);
        rig_add_step(&r, graph, rig_ramp(&r, "in", large), rig_data(&r, "out", large), 0);
        cw_run *run = NULL;
        assert_ok(cw_graph_submit(graph, NULL, &run));
        while (r.refusals < 2 * refusals) {
            cwi_step(r.runtime);
        }
        cw_run_cancel(run);
        assert_int_equal(cw_run_wait(run), CW_CANCELLED);
        run_chain(&r);
        rig_close(&r);
    }
}

TEST(a_device_with_less_memory_than_it_claims_gets_a_lower_budget)
{
    rig r = {.devices = {{.memory_bytes = 7 * ARRAY_BYTES / 2}}, .device_count = 1};
    rig_open(&r);
    run_chain(&r);
    assert_in_range(r.refusals, 1, 2);
    assert_true(totals_of(r.runtime).evicted_bytes > 0);
    rig_close(&r);
}

TEST(a_task_that_the_real_memory_cannot_hold_moves_to_another_device)
{
    rig r = {
        .devices = {{.memory_bytes = ARRAY_BYTES, .max_allocation_bytes = 1 << 30, .speed = 100}},
        .device_count = 2,
        .seconds_per_item = 1e-6};
    rig_open(&r);
    run_chain(&r);
    assert_true(r.refusals > 0);
    rig_close(&r);
}

TEST(a_task_that_the_real_memory_cannot_hold_fails_by_name_and_harms_no_other)
{
    rig r = {
        .devices = {{.memory_bytes = 3 * (size_t)ARRAY_BYTES, .max_allocation_bytes = 1 << 30}},
        .device_count = 1};
    rig_open(&r);
    cw_size large = cw_size1(2 * (size_t)ITEMS);
    cw_graph *graph = cw_graph_create(r.runtime);
    rig_add_step(&r, graph, rig_ramp(&r, "in", large), rig_data(&r, "out", large), RIG_ANYWHERE);
    assert_outcome(cw_graph_run(graph), CW_ERROR_TOO_LARGE, cw_graph_error(graph), "step", "KiB");
    run_chain(&r);
    rig_close(&r);
}

typedef struct aftermath {
    rig rig;
    cw_data *in;       /* on the host, and copied to the lost device */
    cw_data *stranded; /* only on the lost device */
    cw_data *saved;    /* written there, and read back before */
    cw_data *safe;     /* only on the other device */
    cw_data *unfinished;
} aftermath;

static void lose_first_device(aftermath *a)
{
    rig *r = &a->rig;
    *r = (rig){.device_count = 2, .seconds_per_item = 1e-6};
    rig_open(r);
    a->in = rig_ramp(r, "in", cw_size1(ITEMS));
    a->stranded = rig_data(r, "stranded", cw_size1(ITEMS));
    a->saved = rig_data(r, "saved", cw_size1(ITEMS));
    a->safe = rig_data(r, "safe", cw_size1(ITEMS));
    a->unfinished = rig_data(r, "unfinished", cw_size1(ITEMS));
    cw_graph *before = cw_graph_create(r->runtime);
    rig_add_step(r, before, a->in, a->stranded, 0);
    rig_add_step(r, before, a->in, a->saved, 0);
    rig_add_step(r, before, a->in, a->safe, 1);
    assert_runs(before);
    assert_line(a->saved, 3, 1);

    r->loss_in = 1;
    cw_graph *fatal = cw_graph_create(r->runtime);
    rig_add_step(r, fatal, a->in, a->unfinished, 0);
    assert_outcome(cw_graph_run(fatal), CW_ERROR_DEVICE_FAULT, cw_graph_error(fatal), "step",
                   "simulated GPU");
    assert_int_equal(cw_graph_error_task(fatal), 1);
}

TEST(a_lost_device_is_retired_and_the_others_go_on)
{
    aftermath a;
    lose_first_device(&a);
    cw_device_stats stats = {.struct_size = sizeof stats};
    assert_int_equal(cw_device_read_stats(cw_runtime_device(a.rig.runtime, 0), &stats),
                     CW_ERROR_DEVICE_LOST);
    assert_true(stats.launches >= 2 && a.rig.warnings > 0);
    run_chain(&a.rig);
    assert_int_equal(a.rig.items[1], CHAIN * ITEMS);

    cw_graph *graph = cw_graph_create(a.rig.runtime);
    rig_add_step(&a.rig, graph, a.in, a.safe, 0);
    assert_outcome(cw_graph_run(graph), CW_ERROR_DEVICE_LOST, cw_graph_error(graph), "step");
    rig_close(&a.rig);
}

TEST(only_what_the_lost_device_alone_held_is_lost_until_it_is_written_again)
{
    aftermath a;
    lose_first_device(&a);
    assert_line(a.in, 1, 0);
    assert_line(a.saved, 3, 1);
    assert_line(a.safe, 3, 1);
    uint32_t word = 0;
    assert_outcome(cw_data_read(a.stranded, cw_box1(5, 1), &word), CW_ERROR_DEVICE_LOST,
                   cw_data_error(a.stranded), "stranded", "lost");
    assert_outcome(cw_data_read(a.unfinished, cw_box1(5, 1), &word), CW_ERROR_DEVICE_LOST,
                   cw_data_error(a.unfinished), "unfinished", "lost");

    cw_graph *graph = cw_graph_create(a.rig.runtime);
    rig_add_step(&a.rig, graph, a.saved, a.stranded, RIG_ANYWHERE);
    assert_runs(graph);
    assert_line(a.stranded, 9, 4);
    rig_close(&a.rig);
}

TEST(with_every_device_lost_runs_fail_and_the_host_still_works)
{
    rig r = {.device_count = 1, .loss_in = 1};
    rig_open(&r);
    cw_data *in = rig_ramp(&r, "in", cw_size1(ITEMS));
    cw_data *out = rig_data(&r, "out", cw_size1(ITEMS));
    cw_graph *graph = cw_graph_create(r.runtime);
    rig_add_step(&r, graph, in, out, RIG_ANYWHERE);
    assert_int_equal(cw_graph_run(graph), CW_ERROR_DEVICE_FAULT);
    assert_outcome(cw_graph_run(graph), CW_ERROR_DEVICE_LOST, cw_graph_error(graph), "step");

    cw_graph *copy = cw_graph_create(r.runtime);
    cw_graph_add_copy(
        copy, cw_task_params(.args = CW_ARGS(cw_read(in, cw_whole()), cw_write(out, cw_whole()))));
    assert_runs(copy);
    assert_line(out, 1, 0);
    rig_close(&r);
}

TEST(a_kernel_that_does_not_build_for_one_device_runs_on_the_rest)
{
    rig r = {
        .devices = {{.speed = 100}}, .device_count = 2, .seconds_per_item = 1e-6, .unbuilt = 1};
    rig_open(&r);
    run_chain(&r);
    assert_int_equal(r.items[0], 0);
    rig_close(&r);
}
