/* What a trace and its report say of fused launches, and of those that were not. */
#include "traces.h"

#include <stdlib.h>

static const cwi_trace_member pair[] = {{"dim", "scale"}, {"lift", "shift"}};

/* Task `id`, after the one before it. Times are in milliseconds. */
static cwi_trace_command launch(uint64_t id, const cwi_trace_member *task, cwi_unfused reason,
                                double start, double length)
{
    return (cwi_trace_command){id,
                               CWI_TRACE_KERNEL,
                               .task = task->task,
                               .task_id = id,
                               .kernel = task->kernel,
                               .start = start,
                               .end = start + length,
                               .box = cw_box1(0, 64),
                               .unsplit = CWI_UNSPLIT_NO_GAIN,
                               .unfused = reason};
}

static cwi_trace_command fused(uint64_t id, const cwi_trace_member *members, size_t count,
                               double start, double length)
{
    cwi_trace_command command = launch(id, members, CWI_FUSED, start, length);
    command.members = members;
    command.member_count = count;
    return command;
}

static void assert_named(const char *letters, const char *name)
{
    char names[16][2] = {{0}};
    cwi_trace_member members[16];
    for (size_t i = 0; letters[i]; i++) {
        names[i][0] = letters[i];
        members[i] = (cwi_trace_member){letters[i] == '_' ? "" : names[i], "k"};
    }
    cwi_trace *trace = begin_trace();
    add_command(trace, fused(1, members, strlen(letters), 0, 1));
    end_trace(trace);
    json_t *events = events_of(trace_path(), "kernel");
    assert_string_equal(text_at(events, "0/name"), name);
    assert_string_equal(text_at(events, "0/args/kernel"),
                        cwi_phrase_of("%zu x k", strlen(letters)).text);
    assert_int_equal(json_array_size(value_at(events, "0/args/fused_tasks")), strlen(letters));
    json_decref(events);
}

static void a_fused_launch_is_named_after_its_tasks_with_loops_folded(void **state)
{
    (void)state;
    assert_named("ab", "a + b");
    assert_named("a_", "a + k");
    assert_named("aaaa", "4 x a");
    assert_named("sababa", "s + 2 x (a + b) + a");
    assert_named("aabaabc", "2 x (2 x a + b) + c");
}

/* The pair runs once apart, in 3 and 5 ms, and then twice fused, in 4 and 6. */
static void record_warming_up(void)
{
    cwi_trace *trace = begin_trace();
    add_command(trace, launch(1, &pair[0], CWI_UNFUSED_BUILDING, 0, 3));
    add_command(trace, launch(2, &pair[1], CWI_UNFUSED_BUILDING, 3, 5));
    add_command(trace, fused(3, pair, 2, 8, 4));
    add_command(trace, fused(5, pair, 2, 12, 6));
    end_trace(trace);
}

static void each_task_keeps_its_name_and_its_launches(void **state)
{
    (void)state;
    record_warming_up();
    json_t *report = report_json(trace_path());
    assert_int_equal(count_at(report, "devices/0/launches"), 6);
    assert_int_equal(count_at(report, "devices/0/fused_launches"), 4);
    assert_int_equal(json_array_size(value_at(report, "kernels")), 2);
    assert_string_equal(text_at(report, "kernels/0/name"), "shift");
    assert_string_equal(text_at(report, "tasks/0/name"), "lift");
    assert_int_equal(count_at(report, "kernels/0/launches"), 3);
    assert_int_equal(count_at(report, "kernels/0/fused_launches"), 2);
    assert_int_equal(microseconds_at(report, "kernels/0/seconds"), 10000);
    assert_int_equal(microseconds_at(report, "kernels/1/seconds"), 8000);
    assert_int_equal(count_at(report, "tasks/1/tasks"), 3);
    assert_int_equal(count_at(report, "tasks/1/fused"), 2);
    assert_int_equal(count_at(report, "tasks/1/unfused/building"), 1);

    assert_int_equal(json_array_size(value_at(report, "fusions")), 1);
    assert_string_equal(text_at(report, "fusions/0/name"), "dim + lift");
    assert_string_equal(text_at(report, "fusions/0/members/1/kernel"), "shift");
    assert_int_equal(count_at(report, "fusions/0/launches"), 2);
    assert_int_equal(microseconds_at(report, "fusions/0/seconds"), 10000);
    json_decref(report);

    char *text = report_text(trace_path(), CW_REPORT_TEXT);
    assert_contains(text, "busy with 6 launches, 4 of them fused\n");
    assert_contains(text, "3          2  dim; 1 not fused: its fused kernel was still being built");
    free(text);
}

static void a_task_counts_once_if_only_some_of_its_parts_were_fused(void **state)
{
    (void)state;
    cwi_trace_command parts[] = {fused(1, pair, 2, 0, 100),
                                 launch(1, &pair[0], CWI_UNFUSED_BUILDING, 0, 50),
                                 launch(2, &pair[1], CWI_UNFUSED_BUILDING, 50, 50)};
    cwi_trace *trace = begin_trace();
    for (size_t i = 0; i < 3; i++) {
        parts[i].id = i + 1;
        parts[i].device = i > 0;
        parts[i].part = i > 0;
        parts[i].part_count = 2;
        add_command(trace, parts[i]);
    }
    end_trace(trace);
    json_t *report = report_json(trace_path());
    for (size_t i = 0; i < 2; i++) {
        const json_t *row = json_array_get(value_at(report, "tasks"), i);
        assert_int_equal(count_at(row, "tasks"), 1);
        assert_int_equal(count_at(row, "split"), 1);
        assert_int_equal(count_at(row, "launches"), 2);
    }
    assert_int_equal(json_array_size(value_at(report, "bottlenecks")), 0);
    json_decref(report);
}

static void every_reason_comes_back_from_the_file(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    for (cwi_unfused reason = CWI_UNFUSED_OFF; reason < CWI_UNFUSED_COUNT; reason++) {
        add_command(trace, launch(reason, pair, reason, reason, 1));
    }
    end_trace(trace);
    json_t *report = report_json(trace_path());
    assert_int_equal(json_object_size(value_at(report, "tasks/0/unfused")),
                     CWI_UNFUSED_COUNT - CWI_UNFUSED_OFF);
    assert_int_equal(count_at(report, "tasks/0/unfused/unfit"), 1);
    json_decref(report);
    char *text = report_text(trace_path(), CW_REPORT_TEXT);
    assert_null(strstr(text, "(null)"));
    free(text);
}

static void members_without_kernels_are_damage(void **state)
{
    (void)state;
    record_warming_up();
    char *text = read_text(trace_path());
    strstr(text, "fused_kernels")[0] = 'm';
    FILE *file = fopen(trace_path(), "w");
    assert_true(fputs(text, file) >= 0 && fclose(file) == 0);
    free(text);
    cw_report *report = cw_report_open(trace_path());
    assert_contains(cw_report_error(report), "\"fused_kernels\" does not have one name for each");
    cw_report_release(report);
}

static void kernels_that_were_fused_are_compared_together(void **state)
{
    (void)state;
    record_warming_up();
    cw_report *warm = cw_report_open(trace_path());
    cwi_trace *trace = begin_trace();
    for (uint64_t i = 0; i < 6; i++) {
        add_command(trace, launch(i + 1, &pair[i % 2], CWI_UNFUSED_OFF, 5.0 * (double)i, 5));
    }
    add_command(trace, launch(7, &(cwi_trace_member){"ring", "ring"}, CWI_UNFUSED_OFF, 30, 1));
    end_trace(trace);
    cw_report *apart = cw_report_open(trace_path());

    char *text = comparison_text(warm, apart, CW_REPORT_TEXT);
    assert_contains(text, "-12.0 ms    18.0 ms    30.0 ms          6          6  scale + shift\n"
                          "   -1.00 ms        0 s    1.00 ms          0          1  ring\n\n");
    free(text);
    text = comparison_text(apart, warm, CW_REPORT_TEXT);
    assert_contains(text, "+12.0 ms    30.0 ms    18.0 ms          6          6  scale + shift\n");
    free(text);
    cw_report_release(warm);
    cw_report_release(apart);
}

/* ---- Findings ---- */

/* Launches that each update "u". Returns all the findings as one text, to be freed. */
static char *findings_on_chain(cwi_unfused reason, double length)
{
    static const cwi_trace_use use = {"u", true, true};
    cwi_trace *trace = begin_trace();
    for (uint64_t i = 0; i < 1000; i++) {
        double start = (double)i * (length + 0.004);
        cwi_trace_command command = reason == CWI_FUSED
                                        ? fused(2 * i + 1, pair, 2, start, length)
                                        : launch(i + 1, pair, reason, start, length);
        command.uses = &use;
        command.use_count = 1;
        add_command(trace, command);
    }
    end_trace(trace);
    char *text = report_text(trace_path(), CW_REPORT_TEXT);
    *strstr(text, "\nDevice 0") = '\0';
    return text;
}

static void assert_findings(cwi_unfused reason, double length, const char *words,
                            const char *absent)
{
    char *text = findings_on_chain(reason, length);
    assert_contains(text, words);
    if (strstr(text, absent)) {
        fail_msg("\"%s\" is in: %s", absent, text);
    }
    free(text);
}

static void advice_on_tiny_launches_says_why_they_were_not_fused(void **state)
{
    (void)state;
    assert_findings(CWI_UNFUSED_OFF, 0.003, "not fused: fusion was off. Without --no-fuse",
                    "back from memory");
    assert_findings(CWI_UNFUSED_LOCAL, 0.003, "size. Give them one work-group size.", "Fewer");
    assert_findings(CWI_UNFUSED_UNPAID, 0.003, "A longer run fuses them by itself", "eager");
    assert_findings(CWI_UNFUSED_SHARED, 0.003, "beside it. More work in each launch", "Fewer");
    assert_findings(CWI_FUSED, 0.003, "Each is 2 tasks, fused. More work-items", "Fewer");
    assert_findings(CWI_UNFUSED_UNKNOWN, 0.003, "on average. Fewer, longer launches", "fused");
}

static void a_chain_through_memory_is_named_only_if_there_is_a_way_out(void **state)
{
    (void)state;
    assert_findings(CWI_UNFUSED_OPTIONS, 1,
                    "\"dim\" reads \"u\" back from memory straight after \"dim\" wrote it, and was "
                    "not fused: its neighbour's program has other options",
                    "to gain");
    assert_findings(CWI_UNFUSED_SHARED, 1, "Nothing to advise", "fused");
    assert_findings(CWI_UNFUSED_SLOWER, 1, "Nothing to advise", "fused");
    assert_findings(CWI_FUSED, 1, "Nothing to advise", "fused");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fused_launch_is_named_after_its_tasks_with_loops_folded),
        cmocka_unit_test(each_task_keeps_its_name_and_its_launches),
        cmocka_unit_test(a_task_counts_once_if_only_some_of_its_parts_were_fused),
        cmocka_unit_test(every_reason_comes_back_from_the_file),
        cmocka_unit_test(members_without_kernels_are_damage),
        cmocka_unit_test(kernels_that_were_fused_are_compared_together),
        cmocka_unit_test(advice_on_tiny_launches_says_why_they_were_not_fused),
        cmocka_unit_test(a_chain_through_memory_is_named_only_if_there_is_a_way_out),
    };
    return cmocka_run_group_tests(tests, NULL, remove_trace);
}
