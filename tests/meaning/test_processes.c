/* What the library does about forks, and about the threads that it shares a process with. */
#include "meaning/runtime.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 4, PATIENCE_SECONDS = 60 };

typedef struct meeting {
    atomic_uint arrived;
    atomic_bool is_over;
    cpu_set_t cores;
    int slack;
    atomic_uint as_created;
} meeting;

static int attend(cw_call *call, void *user)
{
    meeting *ours = user;
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    ours->as_created += CPU_EQUAL(&cores, &ours->cores) && prctl(PR_GET_TIMERSLACK) == ours->slack;
    ours->arrived++;
    while (!ours->is_over && !cw_call_cancelled(call)) {
        uv_sleep(1);
    }
    return 0;
}

static cw_run *convene(cw_runtime *runtime, meeting *ours)
{
    cw_graph *graph = cw_graph_create(runtime);
    for (size_t i = 0; i < CALLS; i++) {
        cw_graph_add_host(graph, cw_task_params(.function = attend, .user = ours));
    }
    cw_run *run = NULL;
    assert_ok(cw_graph_submit(graph, NULL, &run));
    while (ours->arrived < CALLS) {
        uv_sleep(1);
    }
    return run;
}

/* Returns a bit for each call that did not say what it should. */
static int try_everything(cw_runtime *runtime, cw_graph *graph, cw_data *data, cw_run *run)
{
    int32_t value = 0;
    cw_runtime *fresh = cw_runtime_create(NULL);
    cw_run_cancel(run);
    cw_trace_span(runtime, "", "", 0);
    const cw_status statuses[] = {
        cw_runtime_status(fresh),
        cw_graph_run(graph),
        cw_run_wait(run),
        cw_data_read(data, cw_box_all(), &value),
        cw_kernel_status(open_kernel(runtime, "interior")),
        cw_trace_stop(runtime),
        cw_runtime_destroy(runtime),
    };
    int wrong =
        strstr(cw_graph_error(graph), "fork") && strstr(cw_runtime_error(fresh), "exec") ? 0 : 128;
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        wrong |= (statuses[i] != CW_ERROR_FORKED) << i;
    }
    cw_run_release(run);
    cw_graph_release(graph);
    cw_data_release(data);
    return wrong;
}

TEST(the_child_of_a_fork_gets_errors_and_its_parent_goes_on)
{
    cw_runtime *runtime = open_two(0);
    cw_data *data = cw_data_create(
        runtime, cw_data_params(.type = CW_I32, .size = cw_size1(1), .initial = &(int32_t){5}));
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_fetch(graph, cw_task_params(.args = CW_ARGS(cw_read(data, cw_whole()))));
    meeting ours = {0};
    cw_run *run = convene(runtime, &ours);
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        _exit(try_everything(runtime, graph, data, run));
    }
    int ending = -1;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_int_equal(ending, 0);
    assert_int_equal(cw_run_wait_for(run, 0.01), CW_PENDING);
    ours.is_over = true;
    assert_ok(cw_run_wait_for(run, PATIENCE_SECONDS));
    assert_runs(graph);
    assert_ok(cw_runtime_destroy(runtime));
}

TEST(workers_do_not_inherit_from_the_thread_that_happens_to_start_them)
{
    meeting ours = {.slack = prctl(PR_GET_TIMERSLACK)};
    sched_getaffinity(0, sizeof ours.cores, &ours.cores);
    cw_runtime *runtime = open_two(0);
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    prctl(PR_SET_TIMERSLACK, 1234UL);
    convene(runtime, &ours);
    sched_setaffinity(0, sizeof ours.cores, &ours.cores);
    prctl(PR_SET_TIMERSLACK, (unsigned long)ours.slack);
    assert_int_equal(ours.as_created, CALLS);
    assert_ok(cw_runtime_destroy(runtime));
}

static void fail_again(void *data)
{
    int32_t value = 0;
    assert_outcome(cw_data_read(data, cw_box1(9, 1), &value), CW_ERROR_INVALID, cw_data_error(data),
                   "outside");
}

TEST(the_error_of_a_data_outlives_a_failure_on_another_thread)
{
    cw_runtime *runtime = open_two(0);
    cw_data *data = cw_data_create(
        runtime, cw_data_params(.name = "blank", .type = CW_I32, .size = cw_size1(1)));
    int32_t value = 0;
    assert_int_equal(cw_data_read(data, cw_box_all(), &value), CW_ERROR_UNDEFINED);
    const char *text = cw_data_error(data);
    uv_thread_t thread;
    assert_int_equal(uv_thread_create(&thread, fail_again, data), 0);
    uv_thread_join(&thread);
    assert_string_equal(text, "data \"blank\": it reads [0] of \"blank\", which is undefined, as "
                              "nothing has written it; fill or write it first");
    assert_ok(cw_runtime_destroy(runtime));
}
