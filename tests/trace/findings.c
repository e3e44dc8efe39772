/* Findings on traces that are written out here: what a simulation has no time for, and mishaps. */
#include "traces.h"

#include <stdlib.h>
#include <unistd.h>

/* The first finding has these words and this cause, and saves so many milliseconds. */
static void assert_first(const char *cause, const char *words, long milliseconds)
{
    json_t *report = report_json(trace_path());
    assert_contains(text_at(report, "findings/0"), words);
    assert_string_equal(text_at(report, "bottlenecks/0/cause"), cause);
    assert_int_equal(microseconds_at(report, "bottlenecks/0/saving_seconds"), milliseconds * 1000);
    json_decref(report);
}

static void assert_alarm(const char *outcome, const char *sentence)
{
    json_t *report = report_json(trace_path());
    assert_string_equal(text_at(report, "outcome"), outcome);
    assert_string_equal(text_at(report, "findings/0"), sentence);
    assert_null(strstr(text_at(report, "findings/1"), "failed"));
    assert_null(strstr(text_at(report, "findings/1"), "Nothing to advise"));
    json_decref(report);
}

static void add_mark(cwi_trace *trace, cwi_mark_kind kind, cw_status status, const char *text,
                     double time)
{
    cwi_trace_add_mark(trace,
                       (cwi_trace_mark){kind, .text = text, .end = time / 1000, .status = status});
}

/* A launch that is as good on the GPU alone. */
static cwi_trace_command launch(uint64_t id, double start, double end)
{
    return (cwi_trace_command){id,
                               CWI_TRACE_KERNEL,
                               .task = "step",
                               .start = start,
                               .end = end,
                               .box = cw_box1(0, 64),
                               .unsplit = CWI_UNSPLIT_NO_GAIN};
}

/* Loads for `file` ms, computes for 20, idles for 1 and saves. Returns when it ends. */
static double add_item(cwi_trace *trace, uint64_t number, double start, double file, double save,
                       cw_status status)
{
    cwi_phrase name = cwi_phrase_of("%ju.png", (uintmax_t)number);
    cwi_trace_command command = launch(number, start + file, start + file + 20);
    command.run = number;
    command.submitted = command.start;
    add_mark(trace, CWI_MARK_ITEM_BEGIN, CW_OK, name.text, start);
    add_span(trace, "file", cwi_phrase_of("load %s", name.text).text, start, command.start);
    add_command(trace, command);
    add_span(trace, "file", cwi_phrase_of("save out/%s", name.text).text, command.end + 1,
             command.end + 1 + save);
    if (status != CW_PENDING) {
        add_mark(trace, CWI_MARK_ITEM_END, status, "it is torn", command.end + 1 + save);
    }
    return command.end + 1 + save;
}

static void one_slow_file(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    double time = 0;
    for (uint64_t number = 1; number <= 10; number++) {
        time = add_item(trace, number, time, 1, number == 7 ? 116 : 1, CW_OK);
    }
    end_trace(trace);
    assert_first("slow_file", "\"save out/7.png\" took 116 ms, where the median is 1.00 ms.", 115);

    json_t *report = report_json(trace_path());
    assert_contains(text_at(report, "findings/0"), "Up to 115 ms to gain, 33% of the run.");
    assert_int_equal(json_array_size(value_at(report, "items")), 10);
    assert_string_equal(text_at(report, "items/0/name"), "7.png");
    assert_true(json_is_false(value_at(report, "items/0/failed")));
    assert_int_equal(microseconds_at(report, "items/0/seconds"), 138000);
    assert_int_equal(microseconds_at(report, "items/0/stages/load"), 1000);
    assert_int_equal(microseconds_at(report, "items/0/stages/kernel"), 20000);
    assert_int_equal(microseconds_at(report, "items/0/stages/save"), 116000);
    assert_int_equal(microseconds_at(report, "items/0/waiting_seconds"), 1000);
    assert_int_equal(microseconds_at(report, "devices/0/wait_seconds/file"), 135000);
    assert_string_equal(text_at(report, "longest_waits/0/text"), "\"save out/7.png\"");
    json_decref(report);
}

static void files_that_are_all_slow(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    double time = 0;
    for (uint64_t number = 1; number <= 10; number++) {
        time = add_item(trace, number, time, 30, 10, CW_OK);
    }
    end_trace(trace);
    assert_first("files", "Files took 300 ms to load and 100 ms to save", 400);
}

static void a_file_that_the_device_does_not_wait_for_is_no_fault(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_command(trace, launch(1, 0, 100));
    add_span(trace, "file", "save log", 10, 90);
    end_trace(trace);
    json_t *report = report_json(trace_path());
    assert_int_equal(json_array_size(value_at(report, "bottlenecks")), 0);
    assert_contains(text_at(report, "findings/1"),
                    "The slowest file was \"save log\", at 80.0 ms, but");
    json_decref(report);
}

static void a_build_goes_before_a_lesser_cause(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_span(trace, "build", "heat.cl", 0, 800);
    add_span(trace, "file", "load u.npy", 800, 900);
    cwi_trace_command command = launch(1, 900, 1000);
    command.submitted = 900;
    add_command(trace, command);
    end_trace(trace);
    assert_first("builds", "Building \"heat.cl\" took 800 ms.", 800);
    json_t *report = report_json(trace_path());
    assert_string_equal(text_at(report, "bottlenecks/1/cause"), "files");
    assert_int_equal(count_at(report, "bottlenecks/1/finding"), 1);
    json_decref(report);
}

/* Launches of 1 ms with gaps of 0.05, of which the driver keeps the 50th and the 80th for 200 ms.
 */
static void record_stalls(bool at_new_sizes)
{
    cwi_trace *trace = begin_trace();
    double time = 0;
    for (uint64_t id = 1; id <= 100; id++) {
        bool stalls = id == 50 || id == 80;
        double start = time + (stalls ? 200 : 0.05);
        cwi_trace_command command = launch(id, start, start + 1);
        command.issued = 0.05;
        command.box.extent[0] += stalls && at_new_sizes ? id : 0;
        add_command(trace, command);
        time = command.end;
    }
    end_trace(trace);
}

static void a_driver_that_compiles_for_each_size(void **state)
{
    (void)state;
    record_stalls(true);
    assert_first("first_launches", "stalled 2 times before a kernel's first launch of some size",
                 400);
    json_t *report = report_json(trace_path());
    assert_int_equal(json_array_size(value_at(report, "bottlenecks")), 1);
    assert_int_equal(json_array_size(value_at(report, "longest_waits")), 2);
    assert_int_equal(microseconds_at(report, "devices/0/wait_seconds/first_launch"), 400000);
    assert_string_equal(text_at(report, "longest_waits/1/text"),
                        "the driver, before the first launch of \"step\" at this size");
    json_decref(report);
}

static void stalls_with_no_such_cause(void **state)
{
    (void)state;
    record_stalls(false);
    assert_first("stalls", "\"step\" for 200 ms in the driver", 400);
}

static void a_program_that_is_busy_between_runs(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    cwi_trace_command second = launch(3, 90, 100);
    second.run = 2;
    second.submitted = 88;
    add_span(trace, "mine", "everything", 0, 100);
    add_span(trace, "mine", "parse", 12, 85);
    add_command(trace, launch(1, 0, 10));
    cwi_trace_add_command(trace, &(cwi_trace_command){2, CWI_TRACE_ALLOCATE, .issued = 0.088,
                                                      .start = 0.088, .end = 0.09});
    add_command(trace, second);
    end_trace(trace);
    assert_first("program", "up to 78.0 ms between its calls, in its span \"parse\"", 78);
}

static void memory_that_the_program_frees_late_is_no_stall(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_command(trace, launch(1, 0, 10));
    add_command(trace, (cwi_trace_command){2, CWI_TRACE_FREE, .start = 100, .end = 100, AFTER(1)});
    end_trace(trace);
    assert_first("program", "took up to 90.0 ms between its calls.", 90);
}

static void a_slow_allocation(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_command(trace, (cwi_trace_command){1, CWI_TRACE_ALLOCATE, CWI_TRACE_HOST, .end = 70,
                                           .bytes = 1 << 30});
    add_command(trace, launch(2, 70, 100));
    end_trace(trace);
    assert_first("allocations", "70.0 ms to allocate 1.00 GiB", 70);
}

/* ---- Mishaps ---- */

static void a_failed_item_is_told_first_and_once(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    double time = add_item(trace, 1, 0, 1, 1, CW_OK);
    time = add_item(trace, 2, time, 1, 1, CW_ERROR_FILE);
    cwi_trace_add_mark(trace, (cwi_trace_mark){CWI_MARK_FAILURE, .text = "its run",
                                               .status = CW_ERROR_TASK, .run = 2, .item = 2});
    add_item(trace, 3, time, 1, 0, CW_OK);
    end_trace(trace);
    assert_alarm("failed", "1 of 3 items failed, \"2.png\": it is torn");
    json_t *report = report_json(trace_path());
    assert_true(json_is_true(value_at(report, "items/1/failed")));
    assert_string_equal(text_at(report, "items/1/failure"), "it is torn");
    json_decref(report);
}

static void a_failure_of_the_whole_goes_before_that_of_its_run(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_command(trace, launch(1, 0, 10));
    cwi_trace_add_mark(trace, (cwi_trace_mark){CWI_MARK_FAILURE, .status = CW_CANCELLED, .run = 2});
    cwi_trace_add_mark(trace,
                       (cwi_trace_mark){CWI_MARK_FAILURE, .status = CW_ERROR_TASK, .run = 1});
    add_mark(trace, CWI_MARK_FAILURE, CW_ERROR_TASK, "`until` was not met", 10);
    end_trace(trace);
    assert_alarm("failed", "The work failed after 10.0 ms: `until` was not met");
}

static void an_interruption_is_told_first(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_item(trace, 2, add_item(trace, 1, 0, 1, 1, CW_OK), 1, 1, CW_CANCELLED);
    add_mark(trace, CWI_MARK_FAILURE, CW_CANCELLED, NULL, 50);
    end_trace(trace);
    assert_alarm("interrupted", "The work was interrupted after 46.0 ms, with 1 item under way.");
}

static void a_trace_that_was_cut_short_names_its_open_items(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_item(trace, 2, add_item(trace, 1, 0, 1, 1, CW_OK), 1, 9, CW_PENDING);
    end_trace(trace);
    char *text = read_text(trace_path());
    assert_int_equal(truncate(trace_path(), (off_t)strlen(text) - 3), 0);
    free(text);
    assert_alarm("cut_short", "The trace was cut short, with 1 item under way: this is the run up "
                              "to its last whole event.");
    json_t *report = report_json(trace_path());
    assert_string_equal(text_at(report, "items/0/name"), "2.png");
    assert_string_equal(text_at(report, "items/0/outcome"), "cut_short");
    json_decref(report);
}

/* ---- Two runs ---- */

static void a_comparison_has_the_greatest_change_first(void **state)
{
    (void)state;
    record_story();
    cw_report *story = cw_report_open(trace_path());
    cwi_trace *trace = begin_trace();
    add_command(trace, (cwi_trace_command){1, CWI_TRACE_KERNEL, .kernel = "blur", .end = 2});
    add_command(trace,
                (cwi_trace_command){2, CWI_TRACE_KERNEL, .kernel = "new", .start = 2, .end = 100});
    end_trace(trace);
    cw_report *other = cw_report_open(trace_path());

    char *text = comparison_text(other, story, CW_REPORT_JSON);
    json_t *report = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    const json_t *changes = value_at(report, "against/changes");
    assert_int_equal(microseconds_at(report, "against/seconds"), 100000);
    assert_string_equal(text_at(changes, "0/name"), "new");
    assert_int_equal(microseconds_at(changes, "0/seconds"), 98000);
    assert_int_equal(count_at(changes, "0/against_count"), 0);
    assert_string_equal(text_at(changes, "1/kind"), "stage");
    assert_int_equal(microseconds_at(changes, "1/against_seconds"), 55000);
    json_decref(report);
    free(text);

    text = comparison_text(other, story, CW_REPORT_TEXT);
    assert_contains(text, "   +98.0 ms    98.0 ms        0 s          1          0  new\n"
                          "   -30.0 ms    2.00 ms    32.0 ms          1          2  blur\n");
    assert_contains(text,
                    "   -19.0 ms        0 s    19.0 ms        0 B   4.00 MiB  host to device 0\n");
    free(text);

    cw_report *absent = cw_report_open("no such.json");
    assert_int_equal(cw_report_write_comparison(story, absent, CW_REPORT_TEXT, stdout),
                     CW_ERROR_FILE);
    assert_contains(cw_report_error(story), "no such.json");
    cw_report_release(absent);
    cw_report_release(story);
    cw_report_release(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_slow_file),
        cmocka_unit_test(files_that_are_all_slow),
        cmocka_unit_test(a_file_that_the_device_does_not_wait_for_is_no_fault),
        cmocka_unit_test(a_build_goes_before_a_lesser_cause),
        cmocka_unit_test(a_driver_that_compiles_for_each_size),
        cmocka_unit_test(stalls_with_no_such_cause),
        cmocka_unit_test(a_program_that_is_busy_between_runs),
        cmocka_unit_test(memory_that_the_program_frees_late_is_no_stall),
        cmocka_unit_test(a_slow_allocation),
        cmocka_unit_test(a_failed_item_is_told_first_and_once),
        cmocka_unit_test(a_failure_of_the_whole_goes_before_that_of_its_run),
        cmocka_unit_test(an_interruption_is_told_first),
        cmocka_unit_test(a_trace_that_was_cut_short_names_its_open_items),
        cmocka_unit_test(a_comparison_has_the_greatest_change_first),
    };
    return cmocka_run_group_tests(tests, NULL, remove_trace);
}
