/* Callbacks on the user's libuv loop. */
#include "api/fixture.h"

#include <clweave/opencl.h>

#include <clweave/opencl.h>

enum { ITEMS = 64, RUNS = 50 };

typedef struct app {
    uv_loop_t loop;
    uv_thread_t thread;
    fixture f;
    cw_data *data;
    cw_graph *graph;
    tally endings;
    unsigned task_calls;
    unsigned resubmissions;
    bool strayed; /* a callback came on another thread, or out of order */
    gate gate;
} app;

static void check_thread(app *a)
{
    uv_thread_t self = uv_thread_self();
    a->strayed |= !uv_thread_equal(&self, &a->thread);
}

static void on_task(cw_run *run, cw_task task, cw_status status, void *user)
{
    app *a = user;
    check_thread(a);
    a->strayed |= !run || task != 1 || (status != CW_OK && status != CW_CANCELLED);
    a->task_calls++;
}

static void on_run(cw_run *run, cw_status status, void *user);

static cw_status submit(app *a, cw_run **run)
{
    return cw_graph_submit(a->graph, cw_submit_params(.on_done = on_run, .user = a), run);
}

static void on_run(cw_run *run, cw_status status, void *user)
{
    app *a = user;
    check_thread(a);
    count_ending(run, status, &a->endings);
    a->strayed |= a->task_calls < a->endings.calls;
    if (a->resubmissions) {
        a->resubmissions--;
        a->strayed |= submit(a, NULL) != CW_OK;
    }
}

static void start(app *a)
{
    *a = (app){.thread = uv_thread_self()};
    assert_int_equal(uv_loop_init(&a->loop), 0);
    a->f = open_fixture(cw_runtime_params(.loop = &a->loop));
    a->data = new_ramp(&a->f, "data", cw_size1(ITEMS));
    a->graph = cw_graph_create(a->f.runtime);
    cw_graph_add_kernel(a->graph,
                        cw_task_params(.kernel = a->f.advance, .range = cw_size1(ITEMS),
                                       .on_done = on_task, .user = a,
                                       .args = CW_ARGS(cw_use(a->data), cw_use(a->data))));
}

static void close_loop(app *a)
{
    assert_int_equal(uv_run(&a->loop, UV_RUN_DEFAULT), 0);
    assert_int_equal(uv_loop_close(&a->loop), 0);
    assert_false(a->strayed);
}

static void stop(app *a)
{
    assert_ok(cw_runtime_destroy(a->f.runtime));
    close_loop(a);
}

TEST(each_callback_comes_once_on_the_loops_thread_and_the_loop_then_exits)
{
    app a;
    start(&a);
    assert_false(uv_loop_alive(&a.loop));
    for (unsigned round = 1; round <= 2; round++) {
        for (size_t run = 0; run < RUNS; run++) {
            assert_ok(submit(&a, NULL));
        }
        assert_true(uv_loop_alive(&a.loop));
        assert_int_equal(a.endings.calls, (round - 1) * RUNS);
        assert_int_equal(uv_run(&a.loop, UV_RUN_DEFAULT), 0);
        assert_int_equal(a.endings.by_status[CW_OK], round * RUNS);
        assert_int_equal(a.task_calls, round * RUNS);
    }
    assert_advanced(a.data, 2 * (size_t)RUNS);

    /* What a callback submits keeps the loop going. */
    a.resubmissions = RUNS - 1;
    assert_ok(submit(&a, NULL));
    assert_int_equal(uv_run(&a.loop, UV_RUN_DEFAULT), 0);
    assert_int_equal(a.endings.calls, 3 * RUNS);
    assert_advanced(a.data, 3 * (size_t)RUNS);

    /* So do the callbacks of tasks alone; a refusal does not. */
    assert_ok(cw_graph_submit(a.graph, NULL, NULL));
    assert_int_equal(uv_run(&a.loop, UV_RUN_DEFAULT), 0);
    assert_int_equal(a.task_calls, 3 * RUNS + 1);
    add_advance(&a.f, a.graph, new_words(&a.f, "blank", cw_size1(ITEMS)), a.data, ANYWHERE);
    assert_int_equal(submit(&a, NULL), CW_ERROR_UNDEFINED);
    assert_false(uv_loop_alive(&a.loop));
    stop(&a);
    assert_int_equal(a.endings.calls, 3 * RUNS);
}

static void submit_many(void *user)
{
    for (size_t run = 0; run < RUNS; run++) {
        submit(user, NULL);
    }
}

TEST(runs_from_another_thread_finish_while_the_loop_stands_still_and_call_back_on_it)
{
    app a;
    start(&a);
    uv_thread_t other;
    assert_int_equal(uv_thread_create(&other, submit_many, &a), 0);
    assert_int_equal(uv_thread_join(&other), 0);
    assert_advanced(a.data, RUNS);
    assert_int_equal(a.endings.calls + a.task_calls, 0);

    cw_run *last = NULL;
    assert_ok(submit(&a, &last));
    assert_ok(cw_run_wait(last));
    assert_int_equal(uv_run(&a.loop, UV_RUN_DEFAULT), 0);
    assert_int_equal(a.endings.by_status[CW_OK], RUNS + 1);
    stop(&a);
}

static void destroy_from_callback(cw_run *run, cw_status status, void *user)
{
    (void)run;
    app *a = user;
    a->strayed |= status != CW_OK || cw_runtime_destroy(a->f.runtime) != CW_OK;
}

static void submit_behind_gate(app *a)
{
    cw_graph *held = cw_graph_create(a->f.runtime);
    add_gate(held, &a->gate, a->data);
    assert_ok(cw_graph_submit(held, NULL, NULL));
    submit_many(a);
    await_count(&a->gate.entered, 1);
}

TEST(destroying_the_runtime_delivers_the_callbacks_of_pending_runs)
{
    app a;
    start(&a);
    submit_behind_gate(&a);
    assert_ok(cw_runtime_destroy(a.f.runtime));
    assert_int_equal(a.endings.by_status[CW_CANCELLED], RUNS);
    assert_int_equal(a.task_calls, RUNS);
    close_loop(&a);
}

TEST(a_callback_may_destroy_the_runtime)
{
    app a;
    start(&a);
    submit_behind_gate(&a);
    assert_ok(cw_graph_submit(cw_graph_create(a.f.runtime),
                              cw_submit_params(.on_done = destroy_from_callback, .user = &a),
                              NULL));
    close_loop(&a);
    assert_int_equal(a.endings.by_status[CW_CANCELLED], RUNS);
}

static void open_gate(cw_run *run, cw_status status, void *user)
{
    (void)run;
    ((gate *)user)->is_open = status == CW_OK;
}

/* The long task is over only once the other device's callback has come. */
TEST(a_long_task_on_one_device_does_not_delay_the_completions_of_another)
{
    app a;
    start(&a);
    cw_graph *slow = cw_graph_create(a.f.runtime);
    cw_graph_add_library(slow, cw_task_params(.function = wait_at_gate, .user = &a.gate,
                                              .devices = ON_DEVICE(&a.f, 0)));
    assert_ok(
        cw_graph_submit(slow, cw_submit_params(.on_done = count_ending, .user = &a.endings), NULL));
    await_count(&a.gate.entered, 1);
    assert_ok(cw_graph_submit(
        a.graph,
        cw_submit_params(.devices = ON_DEVICE(&a.f, 1), .on_done = open_gate, .user = &a.gate),
        NULL));
    assert_int_equal(uv_run(&a.loop, UV_RUN_DEFAULT), 0);
    assert_int_equal(a.endings.by_status[CW_OK], 1);

    /* The same with a kernel, which takes thousands of times as long as the other. A driver may
     * give a device that is opened twice one set of cores, and rusticl ends long loops. */
    if (cw_device_opencl_id(cw_runtime_device(a.f.runtime, 0)) ==
        cw_device_opencl_id(cw_runtime_device(a.f.runtime, 1))) {
        stop(&a);
        return;
    }
    cw_graph *spinning = cw_graph_create(a.f.runtime);
    cw_graph_add_kernel(spinning,
                        cw_task_params(.kernel = kernel_named(&a.f, "spin"), .range = cw_size1(1),
                                       .devices = ON_DEVICE(&a.f, 0),
                                       .args = CW_ARGS(cw_use(new_words(&a.f, "out", cw_size1(1))),
                                                       cw_u32(400000000))));
    cw_run *run = NULL;
    assert_ok(cw_graph_submit(spinning, NULL, &run));
    assert_ok(cw_graph_submit(a.graph,
                              cw_submit_params(.devices = ON_DEVICE(&a.f, 1),
                                               .on_done = count_ending, .user = &a.endings),
                              NULL));
    while (a.endings.calls < 2) {
        uv_run(&a.loop, UV_RUN_ONCE);
    }
    assert_int_equal(cw_run_poll(run), CW_PENDING);
    assert_ok(cw_run_wait(run));
    stop(&a);
}
