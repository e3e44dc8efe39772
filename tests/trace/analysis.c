/* The critical path, idle causes and replays, on runs whose answer is known. */
#include "traces.h"

#include "trace/findings/replay.h"
#include "trace/render/render.h"

#include <stdlib.h>

static void assert_summary(const char *wanted)
{
    char *text = report_text(trace_path(), CW_REPORT_TEXT);
    assert_contains(text, wanted);
    free(text);
}

static void assert_wait(const char *wait, long milliseconds)
{
    json_t *report = report_json(trace_path());
    assert_int_equal(microseconds_at(value_at(report, "devices/0/wait_seconds"), wait),
                     milliseconds * 1000);
    json_decref(report);
}

static void the_story_has_the_figures_worked_out_for_it(void **state)
{
    (void)state;
    record_story();
    assert_report_of_story(trace_path());
    assert_summary(": 100 ms, with a critical path of 87.0 ms\n");
    assert_summary("Device 0: Test GPU\n    32.0 ms        32%  busy with 2 launches\n"
                   "    19.0 ms        19%  waiting for uploads\n");
    assert_wait("host_task", 10);
    assert_wait("file", 10);
    assert_wait("allocation", 1);
    assert_wait("scheduler", 3);
    assert_summary("1   1.00 MiB    5.00 ms  device 0 to device 1");
}

static void independent_tasks_in_one_queue_are_no_chain(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    for (uint64_t i = 0; i < 10; i++) {
        add_command(trace, (cwi_trace_command){i + 1, CWI_TRACE_KERNEL, (int)i % 2,
                                               .start = (double)(i - i % 2) * 5,
                                               .end = (double)(i - i % 2) * 5 + 10});
    }
    end_trace(trace);
    assert_summary("50.0 ms, with a critical path of 10.0 ms");
    assert_summary("- Nothing to advise");
}

static void time_before_a_submission_is_out_of_work(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_command(trace, (cwi_trace_command){1, CWI_TRACE_KERNEL, .start = 0, .end = 10});
    add_command(trace, (cwi_trace_command){2, CWI_TRACE_KERNEL, .submitted = 80, .start = 83,
                                           .end = 100, AFTER(1)});
    end_trace(trace);
    json_t *report = report_json(trace_path());
    assert_int_equal(microseconds_at(report, "devices/0/idle_seconds/no_work"), 70000);
    assert_int_equal(microseconds_at(report, "devices/0/idle_seconds/host"), 3000);
    assert_int_equal(microseconds_at(report, "devices/1/idle_seconds/no_work"), 100000);
    json_decref(report);
}

static void waiting_in_line_for_the_link_counts_as_a_transfer(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_command(trace, (cwi_trace_command){1, CWI_TRACE_UPLOAD, .start = 0, .end = 40});
    add_command(trace, (cwi_trace_command){2, CWI_TRACE_UPLOAD, .start = 40, .end = 61});
    add_command(trace, (cwi_trace_command){3, CWI_TRACE_KERNEL, .start = 61, .end = 100, AFTER(2)});
    end_trace(trace);
    assert_wait("upload", 61);
}

static void waiting_for_room_counts_as_a_transfer(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_command(trace, (cwi_trace_command){1, CWI_TRACE_DOWNLOAD, .end = 30, .eviction = true});
    add_command(trace, (cwi_trace_command){2, CWI_TRACE_DOWNLOAD, .start = 30, .end = 50});
    add_command(trace, (cwi_trace_command){3, CWI_TRACE_KERNEL, .start = 50, .end = 100});
    end_trace(trace);
    assert_wait("download", 30);
}

static void a_download_behind_a_cpus_launch_is_a_dependency(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_command(trace, (cwi_trace_command){1, CWI_TRACE_KERNEL, 1, .start = 0, .end = 10});
    add_command(trace, (cwi_trace_command){2, CWI_TRACE_KERNEL, 1, .start = 10, .end = 70});
    add_command(trace,
                (cwi_trace_command){3, CWI_TRACE_DOWNLOAD, 1, .start = 70, .end = 71, AFTER(1)});
    add_command(trace,
                (cwi_trace_command){4, CWI_TRACE_KERNEL, 0, .start = 71, .end = 100, AFTER(3)});
    end_trace(trace);
    assert_wait("dependency", 70);
}

static void a_failure_and_a_long_build_are_told_first(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_span(trace, "build", "heat.cl", 0, 900);
    add_command(trace, (cwi_trace_command){1, CWI_TRACE_KERNEL, .task = "step", .submitted = 900,
                                           .start = 900, .end = 1000, .failure = "it broke"});
    end_trace(trace);
    assert_summary("! \"step\" failed after 1.00 s: it broke\n- Building \"heat.cl\" took 900 ms.");
}

static void a_trace_without_events_has_a_report(void **state)
{
    (void)state;
    end_trace(begin_trace());
    assert_summary("No kernel was launched.");
    free(report_text(trace_path(), CW_REPORT_HTML));
}

/* The reference marks each millisecond, and keeps the longest chain that ends with each command. */
static void check_random_run(unsigned seed)
{
    enum { COUNT = 60, LONGEST = 9, LAST = COUNT * 2 * LONGEST };
    long ends[COUNT] = {0};
    long chains[COUNT] = {0};
    bool running[2][LAST] = {{false}};
    long critical = 0;
    long length = 0;
    cwi_trace *trace = begin_trace();
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t after[3];
        size_t after_count = i == 0 ? 0 : (size_t)rand_r(&seed) % 4;
        long start = i == 0 ? 0 : rand_r(&seed) % LONGEST;
        long ready = 0;
        for (size_t j = 0; j < after_count; j++) {
            after[j] = (uint64_t)rand_r(&seed) % i;
            ready = CWI_MAX(ready, ends[after[j]]);
            chains[i] = CWI_MAX(chains[i], chains[after[j]]);
        }
        start += ready;
        ends[i] = start + rand_r(&seed) % LONGEST;
        chains[i] += ends[i] - start;
        critical = CWI_MAX(critical, chains[i]);
        length = CWI_MAX(length, ends[i]);

        cwi_trace_kind kind = (cwi_trace_kind)(rand_r(&seed) % (CWI_TRACE_FILL + 1));
        int device = kind == CWI_TRACE_HOST_TASK ? CWI_TRACE_HOST : rand_r(&seed) % 2;
        for (long time = start; kind == CWI_TRACE_KERNEL && time < ends[i]; time++) {
            running[device][time] = true;
        }
        add_command(trace, (cwi_trace_command){i, kind, device, .start = (double)start,
                                               .end = (double)ends[i], .after = after,
                                               .after_count = after_count});
    }
    end_trace(trace);

    json_t *report = report_json(trace_path());
    assert_int_equal(microseconds_at(report, "critical_path_seconds"), critical * 1000);
    for (size_t i = 0; i < 2; i++) {
        const json_t *device = json_array_get(value_at(report, "devices"), i);
        long busy = 0;
        for (size_t time = 0; time < LAST; time++) {
            busy += running[i][time];
        }
        assert_int_equal(microseconds_at(device, "busy_seconds"), busy * 1000);
        assert_int_equal(microseconds_at(device, "idle_seconds/transfer") +
                             microseconds_at(device, "idle_seconds/dependency") +
                             microseconds_at(device, "idle_seconds/host") +
                             microseconds_at(device, "idle_seconds/no_work"),
                         (length - busy) * 1000);
        long waits = 0;
        for (cwi_wait wait = 0; wait < CWI_WAIT_COUNT; wait++) {
            waits += microseconds_at(value_at(device, "wait_seconds"), cwi_wait_name(wait));
        }
        assert_int_equal(waits, (length - busy) * 1000);
    }
    json_decref(report);

    /* With nothing trimmed, a replay is the run itself. */
    cw_report *opened = cw_report_open(trace_path());
    cwi_replay replay;
    assert_true(cwi_replay_prepare(&replay, &opened->timeline));
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(replay.ends[i], opened->timeline.events.items[i].end);
    }
    cwi_replay_free(&replay);
    cw_report_release(opened);
}

static void random_runs_agree_with_a_plain_reference(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 100; seed++) {
        check_random_run(seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_story_has_the_figures_worked_out_for_it),
        cmocka_unit_test(independent_tasks_in_one_queue_are_no_chain),
        cmocka_unit_test(time_before_a_submission_is_out_of_work),
        cmocka_unit_test(waiting_in_line_for_the_link_counts_as_a_transfer),
        cmocka_unit_test(waiting_for_room_counts_as_a_transfer),
        cmocka_unit_test(a_download_behind_a_cpus_launch_is_a_dependency),
        cmocka_unit_test(a_failure_and_a_long_build_are_told_first),
        cmocka_unit_test(a_trace_without_events_has_a_report),
        cmocka_unit_test(random_runs_agree_with_a_plain_reference),
    };
    return cmocka_run_group_tests(tests, NULL, remove_trace);
}
