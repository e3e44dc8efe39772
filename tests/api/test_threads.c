/* Several threads and runtimes at once, work from callbacks, and waits that could never end. */
#include "api/fixture.h"

#include <clweave/opencl.h>

enum { ITEMS = 64, THREADS = 4, RUNS = 60 };

typedef struct submitter {
    const fixture *f;
    cw_data *shared;
    cw_data *own;
    tally *endings;
    size_t failures;
} submitter;

/* Advances commute, so the shared result does not depend on which thread comes first. */
static void submit_many(void *user)
{
    submitter *s = user;
    for (size_t i = 0; i < RUNS; i++) {
        cw_graph *graph = cw_graph_create(s->f->runtime);
        add_advance(s->f, graph, s->shared, s->shared, ON_DEVICE(s->f, i % 2));
        add_advance(s->f, graph, s->own, s->own, ANYWHERE);
        cw_run *run = NULL;
        cw_graph_submit(graph, cw_submit_params(.on_done = count_ending, .user = s->endings), &run);
        cw_graph_release(graph);
        uint32_t words[2] = {0};
        if (i % 7 == 0) {
            s->failures += cw_data_read(s->own, cw_box1(3, 1), words) != CW_OK ||
                           words[0] != advanced(3, i + 1);
        } else if (i % 7 == 1) {
            s->failures += cw_data_read(s->shared, cw_box1(0, 2), words) != CW_OK ||
                           words[1] != 3 * words[0] + 1;
        } else if (i % 7 == 2) {
            s->failures += cw_run_wait(run) != CW_OK;
        }
        cw_run_release(run);
    }
}

TEST(several_threads_submit_to_two_runtimes_at_once)
{
    const fixture *fixtures[2] = {apart(), in_place()};
    cw_data *shared[2] = {new_ramp(fixtures[0], "shared", cw_size1(ITEMS)),
                          new_ramp(fixtures[1], "shared", cw_size1(ITEMS))};
    static tally endings;
    submitter submitters[2 * THREADS];
    uv_thread_t threads[2 * THREADS];
    for (size_t i = 0; i < 2 * (size_t)THREADS; i++) {
        submitters[i] = (submitter){fixtures[i % 2], shared[i % 2],
                                    new_ramp(fixtures[i % 2], "own", cw_size1(ITEMS)), &endings, 0};
        assert_int_equal(uv_thread_create(&threads[i], submit_many, &submitters[i]), 0);
    }
    for (size_t i = 0; i < 2 * (size_t)THREADS; i++) {
        assert_int_equal(uv_thread_join(&threads[i]), 0);
    }
    for (size_t i = 0; i < 2 * (size_t)THREADS; i++) {
        assert_int_equal(submitters[i].failures, 0);
        assert_advanced(submitters[i].own, RUNS);
        assert_advanced(submitters[i].shared, (size_t)THREADS * RUNS);
    }
    await_count(&endings.by_status[CW_OK], 2 * THREADS * RUNS);
}

typedef struct relay {
    cw_runtime *runtime;
    cw_graph *graph;
    cw_data *data;
    atomic_uint legs;
    cw_status outcomes[4];
    uint32_t word;
    cw_view view;
} relay;

static void pass_on(cw_run *run, cw_status status, void *user)
{
    (void)run;
    relay *r = user;
    if (status == CW_OK && r->legs + 1 < RUNS) {
        cw_graph_submit(r->graph, cw_submit_params(.on_done = pass_on, .user = r), NULL);
    } else {
        r->outcomes[0] = cw_graph_run(r->graph);
        r->outcomes[1] = cw_data_read(r->data, cw_box1(9, 1), &r->word);
        r->outcomes[2] = cw_runtime_destroy(r->runtime);
    }
    r->legs++;
}

static relay new_relay(void)
{
    const fixture *f = apart();
    relay r = {.runtime = f->runtime,
               .graph = cw_graph_create(f->runtime),
               .data = new_ramp(f, "data", cw_size1(ITEMS))};
    add_advance(f, r.graph, r.data, r.data, ANYWHERE);
    return r;
}

TEST(a_callback_on_the_librarys_thread_may_submit_wait_and_read_but_not_destroy)
{
    relay r = new_relay();
    assert_ok(cw_graph_submit(cw_graph_create(r.runtime),
                              cw_submit_params(.on_done = pass_on, .user = &r), NULL));
    await_count(&r.legs, RUNS);
    assert_ok(r.outcomes[0]);
    assert_ok(r.outcomes[1]);
    assert_int_equal(r.outcomes[2], CW_ERROR_DEADLOCK);
    assert_int_equal(r.word, advanced(9, RUNS));
}

typedef struct disposal {
    cw_graph *graph;
    cw_run *run;
    atomic_uint own_handles;
} disposal;

static void dispose(cw_run *run, cw_status status, void *user)
{
    disposal *d = user;
    bool is_own = status == CW_OK && d->run == run;
    cw_graph_add_edge(d->graph, 0, 0);
    cw_graph_release(d->graph);
    cw_run_release(run);
    d->own_handles += is_own;
}

TEST(a_callback_may_spoil_and_release_its_graph_before_the_submission_returns)
{
    static disposal d;
    for (unsigned i = 1; i <= 300; i++) {
        d.graph = cw_graph_create(apart()->runtime);
        assert_ok(
            cw_graph_submit(d.graph, cw_submit_params(.on_done = dispose, .user = &d), &d.run));
        await_count(&d.own_handles, i);
    }
}

static int try_to_wait(cw_call *call, void *user)
{
    (void)call;
    relay *r = user;
    r->outcomes[0] = cw_graph_run(r->graph);
    r->outcomes[1] = cw_data_read(r->data, cw_box1(9, 1), &r->word);
    r->outcomes[2] = cw_runtime_destroy(r->runtime);
    cw_run *run = NULL;
    cw_status status = cw_graph_submit(r->graph, NULL, &run);
    r->outcomes[3] = cw_run_wait(run);
    cw_run_release(run);
    return status != CW_OK;
}

TEST(a_tasks_function_may_submit_but_its_waits_are_errors)
{
    relay r = new_relay();
    cw_graph *graph = cw_graph_create(r.runtime);
    cw_graph_add_host(graph, cw_task_params(.function = try_to_wait, .user = &r,
                                            .args = CW_ARGS(cw_use(r.data))));
    assert_runs(graph);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(r.outcomes[i], CW_ERROR_DEADLOCK);
    }
    assert_advanced(r.data, 1);
}

TEST(a_wait_behind_ones_own_map_is_an_error_however_far_behind)
{
    const fixture *f = apart();
    relay r = new_relay();
    cw_data *next = new_words(f, "next", cw_size1(ITEMS));
    cw_graph *onward = cw_graph_create(f->runtime);
    add_advance(f, onward, r.data, next, ANYWHERE);
    cw_graph *last = cw_graph_create(f->runtime);
    add_advance(f, last, next, next, ANYWHERE);

    cw_view view;
    assert_ok(cw_data_map(r.data, cw_box_all(), CW_UPDATE, &view));
    assert_outcome(cw_graph_run(r.graph), CW_ERROR_DEADLOCK, cw_graph_error(r.graph), "map");
    assert_outcome(cw_data_read(r.data, cw_box1(0, 1), &r.word), CW_ERROR_DEADLOCK,
                   cw_data_error(r.data), "map");
    cw_run *run = NULL;
    assert_ok(cw_graph_submit(onward, NULL, NULL));
    assert_ok(cw_graph_submit(last, NULL, &run));
    assert_int_equal(cw_run_wait(run), CW_ERROR_DEADLOCK);
    assert_int_equal(cw_data_read(next, cw_box1(0, 1), &r.word), CW_ERROR_DEADLOCK);
    assert_runs(new_relay().graph);
    cw_data_unmap(&view);
    assert_ok(cw_run_wait(run));
    /* The run that could not be waited for was refused, and so had no effect. */
    assert_advanced(next, 2);
}

static void run_relay(void *user)
{
    relay *r = user;
    r->legs++;
    r->outcomes[0] = cw_graph_run(r->graph);
    r->legs++;
}

TEST(a_wait_behind_another_threads_map_lasts_until_it_is_unmapped)
{
    relay r = new_relay();
    cw_view view;
    assert_ok(cw_data_map(r.data, cw_box_all(), CW_READ, &view));
    assert_advanced(r.data, 0);
    uv_thread_t other;
    assert_int_equal(uv_thread_create(&other, run_relay, &r), 0);
    await_count(&r.legs, 1);
    uv_sleep(30);
    bool was_held_back = r.legs == 1 && ((uint32_t *)view.pointer)[9] == 9;
    cw_data_unmap(&view);
    assert_int_equal(uv_thread_join(&other), 0);
    assert_true(was_held_back);
    assert_ok(r.outcomes[0]);
    assert_advanced(r.data, 1);
}

static void map_relay(void *user)
{
    relay *r = user;
    cw_data_map(r->data, cw_box_all(), CW_UPDATE, &r->view);
}

TEST(a_new_thread_does_not_inherit_the_maps_of_one_that_has_ended)
{
    relay r = new_relay();
    uv_thread_t thread;
    assert_int_equal(uv_thread_create(&thread, map_relay, &r), 0);
    assert_int_equal(uv_thread_join(&thread), 0);
    assert_non_null(r.view.pointer);
    assert_int_equal(uv_thread_create(&thread, run_relay, &r), 0);
    await_count(&r.legs, 1);
    uv_sleep(30);
    cw_data_unmap(&r.view);
    assert_int_equal(uv_thread_join(&thread), 0);
    assert_ok(r.outcomes[0]);
    assert_advanced(r.data, 1);
}

TEST(blocked_host_tasks_hold_up_neither_each_other_nor_the_devices)
{
    const fixture *f = apart();
    static gate g;
    cw_graph *held = cw_graph_create(f->runtime);
    for (size_t i = 0; i < 2 * (size_t)THREADS; i++) {
        add_gate(held, &g, new_ramp(f, "held", cw_size1(1)));
    }
    cw_run *run = NULL;
    assert_ok(cw_graph_submit(held, NULL, &run));
    while (g.entered < THREADS) {
        uv_sleep(1);
    }
    relay r = new_relay();
    assert_runs(r.graph);
    assert_advanced(r.data, 1);
    g.is_open = true;
    assert_ok(cw_run_wait(run));
}

typedef struct visits {
    atomic_uint inside;
    atomic_uint calls;
    atomic_uint meetings;
} visits;

static int visit(cw_call *call, void *user)
{
    (void)call;
    visits *v = user;
    v->meetings += v->inside++ > 0;
    uv_sleep(2);
    v->calls++;
    v->inside--;
    return 0;
}

TEST(the_functions_of_library_tasks_take_turns_across_devices_and_runtimes)
{
    enum { EACH = 10 };
    const fixture *fixtures[2] = {apart(), in_place()};
    static visits v;
    cw_run *runs[2] = {NULL};
    for (size_t i = 0; i < 2; i++) {
        cw_graph *graph = cw_graph_create(fixtures[i]->runtime);
        for (size_t task = 0; task < EACH; task++) {
            cw_graph_add_library(graph,
                                 cw_task_params(.function = visit, .user = &v,
                                                .devices = ON_DEVICE(fixtures[i], task % 2)));
        }
        assert_ok(cw_graph_submit(graph, NULL, &runs[i]));
    }
    assert_ok(cw_run_wait(runs[0]));
    assert_ok(cw_run_wait(runs[1]));
    assert_int_equal(v.calls, 2 * EACH);
    assert_int_equal(v.meetings, 0);
}
