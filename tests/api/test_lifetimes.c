/* Releasing, cancelling, failing and destroying while work is under way. */
#include "api/fixture.h"
#include "support/dice.h"

#include <sched.h>

enum { ITEMS = 64 };

static cw_run *submitted(cw_graph *graph, tally *endings)
{
    cw_run *run = NULL;
    cw_status status = cw_graph_submit(
        graph, cw_submit_params(.on_done = endings ? count_ending : NULL, .user = endings), &run);
    assert_outcome(status, CW_OK, cw_graph_error(graph), "");
    return run;
}

TEST(every_handle_may_be_released_while_its_run_is_pending)
{
    fixture f = open_fixture(cw_runtime_params(.no_zero_copy = true));
    uint32_t result[ITEMS];
    cw_data *in = new_ramp(&f, "in", cw_size1(ITEMS));
    cw_data *out = cw_data_create(
        f.runtime, cw_data_params(.type = CW_U32, .size = cw_size1(ITEMS), .host = result));
    gate g = {0};
    tally endings = {0};
    cw_graph *graph = cw_graph_create(f.runtime);
    add_gate(graph, &g, in);
    add_advance(&f, graph, in, in, ON_DEVICE(&f, 0));
    add_advance(&f, graph, in, out, ON_DEVICE(&f, 1));
    cw_run_release(submitted(graph, &endings));
    cw_graph_release(graph);
    cw_data_release(in);
    cw_data_release(out);
    cw_kernel_release(f.advance);
    cw_program_release(f.program);
    g.is_open = true;
    await_count(&endings.by_status[CW_OK], 1);
    assert_int_equal(result[ITEMS - 1], advanced(ITEMS - 1, 2));
    assert_ok(cw_runtime_destroy(f.runtime));
}

TEST(a_pending_run_does_not_see_its_graph_grow)
{
    const fixture *f = apart();
    cw_data *data = new_ramp(f, "data", cw_size1(ITEMS));
    gate g = {0};
    cw_graph *graph = cw_graph_create(f->runtime);
    add_gate(graph, &g, data);
    for (size_t tasks = 1; tasks <= 4; tasks++) {
        add_advance(f, graph, data, data, ANYWHERE);
        cw_run_release(submitted(graph, NULL));
    }
    g.is_open = true;
    assert_advanced(data, 1 + 2 + 3 + 4);
}

TEST(destroying_the_runtime_ends_its_pending_runs_and_its_maps)
{
    fixture f = open_fixture(cw_runtime_params(.no_zero_copy = true));
    gate g = {0};
    tally endings = {0};
    cw_view view;
    cw_data *data[3];
    cw_graph *graphs[3];
    for (size_t i = 0; i < 3; i++) {
        data[i] = new_ramp(&f, "data", cw_size1(ITEMS));
        graphs[i] = cw_graph_create(f.runtime);
    }
    add_gate(graphs[0], &g, data[0]);
    assert_ok(cw_data_map(data[1], cw_box_all(), CW_UPDATE, &view));
    for (size_t i = 0; i < 300; i++) {
        add_advance(&f, graphs[i % 3], data[i % 3], data[i % 3], ON_DEVICE(&f, i % 2));
    }
    for (size_t i = 0; i < 30; i++) {
        submitted(graphs[i % 3], &endings);
    }
    await_count(&g.entered, 1);
    assert_ok(cw_runtime_destroy(f.runtime));
    assert_true(g.saw_cancellation);
    assert_int_equal(endings.calls, 30);
    assert_in_range(endings.by_status[CW_CANCELLED], 20, 30);
    assert_int_equal(endings.by_status[CW_CANCELLED] + endings.by_status[CW_OK], 30);
}

TEST(what_a_cancelled_run_would_have_written_is_undefined_until_it_is_written_again)
{
    const fixture *f = apart();
    cw_data *in = new_ramp(f, "in", cw_size1(ITEMS));
    cw_data *held = new_ramp(f, "held", cw_size1(ITEMS));
    cw_data *out = new_ramp(f, "out", cw_size1(ITEMS));
    gate g = {0};
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_task first = add_gate(graph, &g, held);
    cw_graph_add_edge(graph, first, add_advance(f, graph, in, out, ANYWHERE));
    cw_graph *reader = cw_graph_create(f->runtime);
    add_advance(f, reader, out, out, ANYWHERE);
    cw_run *run = submitted(graph, NULL);
    cw_run *later = submitted(reader, NULL);
    await_count(&g.entered, 1);
    assert_int_equal(cw_run_poll(run), CW_PENDING);
    cw_run_cancel(run);
    assert_int_equal(cw_run_wait(run), CW_CANCELLED);
    assert_outcome(cw_run_wait(later), CW_ERROR_UNDEFINED, cw_run_error(later), "\"out\"",
                   "cancelled");
    assert_outcome(cw_graph_run(reader), CW_ERROR_UNDEFINED, cw_graph_error(reader), "\"out\"",
                   "cancelled");
    assert_advanced(in, 0);

    cw_graph *again = cw_graph_create(f->runtime);
    add_advance(f, again, in, out, ANYWHERE);
    cw_run *done = submitted(again, NULL);
    assert_ok(cw_run_wait(done));
    cw_run_cancel(done);
    assert_ok(cw_run_poll(done));
    assert_runs(reader);
    assert_advanced(out, 2);
}

/* The borrowed array is freed at once, so that a sanitizer sees any touch after the run's end. */
static cw_status cancel_after(const fixture *f, uint64_t nanoseconds, tally *endings)
{
    enum { STEPS = 12 };
    uint32_t *array = aligned_alloc(128, ITEMS * sizeof *array);
    cw_data *out = cw_data_create(
        f->runtime, cw_data_params(.type = CW_U32, .size = cw_size1(ITEMS), .host = array));
    cw_data *data = new_ramp(f, "data", cw_size1(ITEMS));
    cw_graph *graph = cw_graph_create(f->runtime);
    for (size_t step = 0; step < STEPS; step++) {
        add_advance(f, graph, data, data, ON_DEVICE(f, step / 3 % 2));
    }
    add_advance(f, graph, data, out, ANYWHERE);
    cw_run *run = submitted(graph, endings);
    for (uint64_t start = uv_hrtime();
         uv_hrtime() - start < nanoseconds && cw_run_poll(run) == CW_PENDING;) {
        sched_yield();
    }
    cw_run_cancel(run);
    cw_status status = cw_run_wait(run);
    uint32_t word = 0;
    cw_status read = cw_data_read(data, cw_box1(5, 1), &word);
    assert_true(read == CW_OK ? word == advanced(5, STEPS)
                              : read == CW_ERROR_UNDEFINED && status == CW_CANCELLED);
    assert_true(status == CW_OK ? array[5] == advanced(5, STEPS + 1) : status == CW_CANCELLED);
    cw_run_release(run);
    cw_graph_release(graph);
    cw_data_release(out);
    cw_data_release(data);
    free(array);
    return status;
}

TEST(a_run_cancelled_at_any_moment_ends_once_and_leaves_nothing_half_done)
{
    enum { TRIES = 200 };
    static tally endings;
    dice source = {1};
    assert_ok(cancel_after(apart(), UINT64_MAX, &endings));
    for (size_t i = 1; i < TRIES; i++) {
        cancel_after(i % 2 ? apart() : in_place(), roll_below(&source, (size_t)4000 << i / 2 % 10),
                     &endings);
    }
    await_count(&endings.calls, TRIES);
    assert_true(endings.by_status[CW_CANCELLED] > 0);
}

static int give_up(cw_call *call, void *user)
{
    (void)user;
    return cw_call_fail(call, "the disk is on fire");
}

static void note_status(cw_run *run, cw_task task, cw_status status, void *user)
{
    (void)run;
    ((cw_status *)user)[task] = status;
}

TEST(a_failed_task_fails_its_run_and_its_readers_by_name_and_nothing_else)
{
    const fixture *f = apart();
    cw_data *spoilt = new_ramp(f, "spoilt", cw_size1(ITEMS));
    cw_data *sound = new_ramp(f, "sound", cw_size1(ITEMS));
    static cw_status statuses[4] = {CW_PENDING, CW_PENDING, CW_PENDING, CW_PENDING};
    static tally endings;
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_graph_add_fetch(graph, cw_task_params(.on_done = note_status, .user = statuses,
                                             .args = CW_ARGS(cw_read(sound, cw_whole()))));
    cw_graph_add_host(graph,
                      cw_task_params(.function = give_up, .name = "loader", .on_done = note_status,
                                     .user = statuses, .after = CW_TASKS(1),
                                     .args = CW_ARGS(cw_write(spoilt, cw_in(cw_box1(8, 8))))));
    cw_graph_add_fetch(graph, cw_task_params(.on_done = note_status, .user = statuses,
                                             .args = CW_ARGS(cw_read(spoilt, cw_whole()))));
    cw_run *run = submitted(graph, &endings);
    assert_outcome(cw_run_wait(run), CW_ERROR_TASK, cw_run_error(run), "\"loader\"", "on fire");
    assert_int_equal(cw_run_error_task(run), 2);
    await_count(&endings.by_status[CW_ERROR_TASK], 1);
    assert_memory_equal(statuses + 1, ((cw_status[]){CW_OK, CW_ERROR_TASK, CW_CANCELLED}),
                        3 * sizeof *statuses);

    uint32_t words[9];
    assert_outcome(cw_data_read(spoilt, cw_box1(0, 9), words), CW_ERROR_UNDEFINED,
                   cw_data_error(spoilt), "\"spoilt\"", "on fire");
    assert_ok(cw_data_read(spoilt, cw_box1(0, 8), words));
    assert_int_equal(words[7], 7);
    assert_advanced(sound, 0);
}
