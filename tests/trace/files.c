/* Trace files: what other viewers need of them, and what becomes of old, torn and foreign ones. */
#include "traces.h"

#include "trace/render/render.h"

#include <stdlib.h>
#include <unistd.h>

#define STORED TESTS_FOLDER "/format1.json"
#define HEADER                                                                                     \
    "{\"traceEvents\":[{\"ph\":\"M\",\"name\":\"clweave\",\"args\":{\"format\":1,\"devices\":[{}]" \
    "}},\n"

static void a_stored_trace_of_format_1_keeps_its_report(void **state)
{
    (void)state;
    assert_report_of_story(STORED);
}

static void a_trace_saved_by_other_programs_keeps_its_report(void **state)
{
    (void)state;
    json_t *trace = json_load_file(STORED, 0, NULL);
    json_t *events = value_at(trace, "traceEvents");
    json_t *reversed = json_array();
    for (size_t i = json_array_size(events); i-- > 0;) {
        json_array_append(reversed, json_array_get(events, i));
    }
    assert_int_equal(json_dump_file(reversed, trace_path(), JSON_SORT_KEYS), 0);
    assert_report_of_story(trace_path());

    json_object_set_new(trace, "metadata", json_pack("{s:[i]}", "traceEvents", 1));
    char *text = json_dumps(trace, JSON_INDENT(2) | JSON_SORT_KEYS);
    FILE *file = fopen(trace_path(), "w");
    (void)fputs("\xef\xbb\xbf", file);
    for (const char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
        (void)fprintf(file, "%s\r\n", line);
    }
    assert_int_equal(fclose(file), 0);
    assert_report_of_story(trace_path());
    free(text);
    json_decref(reversed);
    json_decref(trace);
}

static void a_trace_cut_anywhere_opens_with_its_whole_events(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    for (uint64_t i = 1; i <= 3; i++) {
        add_command(trace, (cwi_trace_command){i, CWI_TRACE_KERNEL, .task = "é \"😀\" \x01 }}",
                                               .start = (double)i / 3, .end = (double)(i + 1) / 3,
                                               AFTER(i - 1)});
    }
    end_trace(trace);
    char *text = read_text(trace_path());
    size_t header_end = (size_t)(strstr(text, "]}}") - text) + 3;
    size_t whole_events = 0;
    for (size_t size = 0; size < strlen(text) - 1; size++) {
        bool event_ended = size > header_end && strncmp(text + size - 3, "]}}", 3) == 0;
        whole_events += event_ended;
        cw_report *report = cwi_report_parse("cut", text, size);
        if (size < header_end) {
            assert_contains(cw_report_error(report), "cut: not a clweave trace");
        } else {
            assert_string_equal(cw_report_error(report), "");
            assert_int_equal(report->timeline.events.count, whole_events);
            assert_contains(report->findings.list.items[0].fact, "cut short");
        }
        cw_report_release(report);
    }
    assert_int_equal(whole_events, 3);
    free(text);
}

static void events_reach_the_file_while_the_trace_is_open(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_command(trace, (cwi_trace_command){1, CWI_TRACE_KERNEL, .end = 5});
    long launches = 0;
    for (int attempt = 0; launches == 0 && attempt < 3000; attempt++) {
        usleep(10000);
        json_t *report = report_json(trace_path());
        assert_true(json_is_false(value_at(report, "complete")));
        launches = count_at(report, "devices/0/launches");
        json_decref(report);
    }
    assert_int_equal(launches, 1);
    end_trace(trace);
}

static void a_trace_that_was_never_closed_is_whole_json_that_says_so(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    json_t *file = json_load_file(trace_path(), JSON_REJECT_DUPLICATES, NULL);
    assert_true(json_is_true(value_at(file, "cut_short")));
    char *text = read_text(trace_path());
    char *grown = cwi_format("%sat\":\"kernel\"}", text);
    char *resaved = json_dumps(file, JSON_SORT_KEYS | JSON_INDENT(1));
    const char *forms[] = {text, grown, resaved};
    for (size_t i = 0; i < 3; i++) {
        cw_report *report = cwi_report_parse("open", forms[i], strlen(forms[i]));
        assert_string_equal(cw_report_error(report), "");
        assert_false(report->timeline.complete);
        cw_report_release(report);
    }
    free(text);
    free(grown);
    free(resaved);
    json_decref(file);

    end_trace(trace);
    file = json_load_file(trace_path(), JSON_REJECT_DUPLICATES, NULL);
    assert_int_equal(json_object_size(file), 1);
    json_decref(file);
}

static void damaged_and_foreign_files_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "t: not a clweave trace: the file is empty"},
        {"\x89PNG\r\n", "t: not a clweave trace: it is not a JSON object"},
        {"\x1f\x8b\x08", "compressed"},
        {"\xff\xfe{", "UTF-16"},
        {"{\"seconds\": 1.5, \"devices\": []}", "it has no \"traceEvents\""},
        {"{\"traceEvents\":[{\"ph\":\"X\",\"pid\":\"a\",\"ts\":1}]}", "no \"clweave\" header"},
        {"[{\"ph\":\"M\",\"name\":\"clweave\",\"args\":{\"format\":2}}]", "has format 2"},
        {HEADER "{\"ph\":oops},\n{}]}", "t:2: the trace is damaged"},
        {HEADER "{\"ph\":\"i\"}\n{}]}", "t:3: the trace is damaged: ',' expected"},
        {HEADER "{\"ph\":\"i\"}]}{}", "more follows after its end"},
        {HEADER "7]}", "\"ph\" is missing"},
        {HEADER "{\"ph\":\"X\",\"pid\":1,\"ts\":1}]}",
         "t:2: the trace is damaged: an event's \"dur\""},
        {HEADER "{\"ph\":\"X\",\"pid\":1,\"ts\":1,\"dur\":-1}]}", "not a number in range"},
        {HEADER "{\"ph\":\"X\",\"pid\":1,\"ts\":1e300,\"dur\":1}]}", "not a number in range"},
        {HEADER "{\"ph\":\"X\",\"pid\":3,\"ts\":1,\"dur\":1}]}", "names no device of the trace"},
        {HEADER "{\"ph\":\"X\",\"pid\":1,\"ts\":1,\"dur\":1,\"name\":[]}]}", "is not a string"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cw_report *report = cwi_report_parse("t", cases[i][0], strlen(cases[i][0]));
        assert_contains(cw_report_error(report), cases[i][1]);
        assert_int_equal(cw_report_write(report, CW_REPORT_TEXT, stdout), CW_ERROR_INVALID);
        cw_report_release(report);
    }
}

static void numbers_and_strings_mean_the_same_however_they_are_spelled(void **state)
{
    (void)state;
    static const char text[] = HEADER
        "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"ab\",\"pid\":2,\"ts\":0,\"dur\":1500.25},\n"
        "{ \"p\\u0068\" : \"X\", \"cat\":\"kernel\",\"name\":\"\\u0061b\",\"pid\":2.0 ,\"ts\":2e3,"
        "\"dur\":1500.250000000000000001,\"args\":{\"item\":9,\"deep\":[[[[{\"a\":null}]]]]}}]}";
    cw_report *report = cwi_report_parse("t", text, strlen(text));
    assert_string_equal(cw_report_error(report), "");
    assert_int_equal(report->timeline.length, 3500250);
    assert_int_equal(report->analysis.tasks.count, 1);
    assert_int_equal(report->analysis.tasks.items[0].least, 1500250);
    assert_int_equal(report->timeline.items.count, 0);
    cw_report_release(report);
}

static void files_that_cannot_be_used_are_named(void **state)
{
    (void)state;
    cw_report *report = cw_report_open("no such.json");
    assert_int_equal(cw_report_status(report), CW_ERROR_FILE);
    assert_contains(cw_report_error(report), "no such.json: cannot read the trace: No such file");
    cw_report_release(report);

    report = cw_report_open(".");
    assert_contains(cw_report_error(report), "Is a directory");
    cw_report_release(report);

    FILE *full = fopen("/dev/full", "w");
    report = cw_report_open(STORED);
    assert_int_equal(cw_report_write(report, CW_REPORT_HTML, full), CW_ERROR_FILE);
    assert_contains(cw_report_error(report), "No space left");
    cw_report_release(report);
    (void)fclose(full);

    cwi_error error = {0};
    assert_null(cwi_trace_open("/dev/full", NULL, 0, false, &error));
    assert_contains(cwi_error_text(&error), "cannot write the trace /dev/full: No space left");
    cwi_error_clear(&error);
}

static void names_stay_text_in_every_form(void **state)
{
    (void)state;
#define MARKUP "</script><!-- \"a\\b\" %s\n\x1b[2J\xc2\x9b é"
    cwi_trace *trace = begin_trace();
    add_command(trace, (cwi_trace_command){1, CWI_TRACE_KERNEL, .task = MARKUP "\xff", .end = 1});
    end_trace(trace);

    json_t *launches = events_of(trace_path(), "kernel");
    json_t *report = report_json(trace_path());
    char *summary = report_text(trace_path(), CW_REPORT_TEXT);
    char *page = report_text(trace_path(), CW_REPORT_HTML);
    assert_string_equal(text_at(launches, "0/name"), MARKUP "\ufffd");
    assert_string_equal(text_at(report, "kernels/0/name"), MARKUP "\ufffd");
    assert_contains(summary, "%s?\?[2J? é");
    assert_null(strstr(page, "<!--"));
    json_decref(launches);
    json_decref(report);
    free(summary);
    free(page);
}

static double time_at(const json_t *event, const char *key)
{
    return json_number_value(value_at(event, key));
}

/* Perfetto binds each end of an arrow to the event that encloses it on its track. */
static void every_arrow_lies_on_the_events_that_it_joins(void **state)
{
    (void)state;
    record_story();
    json_t *events = events_of(trace_path(), NULL);
    json_t *flows = events_of(trace_path(), "flow");
    assert_int_equal(json_array_size(flows), 2 * 8);
    for (size_t i = 0; i < json_array_size(flows); i++) {
        const json_t *flow = json_array_get(flows, i);
        size_t enclosing = 0;
        for (size_t j = 0; j < json_array_size(events); j++) {
            const json_t *event = json_array_get(events, j);
            enclosing += json_object_get(event, "dur") &&
                         count_at(event, "tid") == count_at(flow, "tid") &&
                         time_at(event, "ts") <= time_at(flow, "ts") &&
                         time_at(flow, "ts") <= time_at(event, "ts") + time_at(event, "dur");
        }
        assert_int_equal(enclosing, 1);
    }
    json_decref(events);
    json_decref(flows);
}

static void overlapping_events_get_tracks_of_their_own(void **state)
{
    (void)state;
    cwi_trace *trace = begin_trace();
    add_command(trace, (cwi_trace_command){1, CWI_TRACE_UPLOAD, .start = 0, .end = 5});
    add_command(trace, (cwi_trace_command){2, CWI_TRACE_UPLOAD, .start = 3, .end = 8});
    add_command(trace, (cwi_trace_command){3, CWI_TRACE_UPLOAD, .start = 6, .end = 9});
    add_span(trace, "transfer", "a span is never counted as one", 0, 1);
    end_trace(trace);
    json_t *uploads = events_of(trace_path(), "transfer");
    assert_int_equal(json_array_size(uploads), 3);
    assert_int_not_equal(count_at(uploads, "0/tid"), count_at(uploads, "1/tid"));
    assert_int_equal(count_at(uploads, "0/tid"), count_at(uploads, "2/tid"));
    json_decref(uploads);
}

static void no_record_is_lost_when_the_writer_falls_behind(void **state)
{
    (void)state;
    enum { COUNT = 300, NAME_BYTES = 40000 };
    static char name[NAME_BYTES];
    memset(name, 'n', sizeof name - 1);
    cwi_trace *trace = begin_trace();
    for (uint64_t i = 0; i < COUNT; i++) {
        add_command(trace, (cwi_trace_command){i + 1, CWI_TRACE_KERNEL, .task = name,
                                               .start = (double)i, .end = (double)i + 1, AFTER(i)});
    }
    end_trace(trace);
    json_t *report = report_json(trace_path());
    assert_int_equal(count_at(report, "critical_path_events"), COUNT);
    json_decref(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_trace_of_format_1_keeps_its_report),
        cmocka_unit_test(a_trace_saved_by_other_programs_keeps_its_report),
        cmocka_unit_test(a_trace_cut_anywhere_opens_with_its_whole_events),
        cmocka_unit_test(events_reach_the_file_while_the_trace_is_open),
        cmocka_unit_test(a_trace_that_was_never_closed_is_whole_json_that_says_so),
        cmocka_unit_test(damaged_and_foreign_files_are_refused_with_the_cause),
        cmocka_unit_test(numbers_and_strings_mean_the_same_however_they_are_spelled),
        cmocka_unit_test(files_that_cannot_be_used_are_named),
        cmocka_unit_test(names_stay_text_in_every_form),
        cmocka_unit_test(every_arrow_lies_on_the_events_that_it_joins),
        cmocka_unit_test(overlapping_events_get_tracks_of_their_own),
        cmocka_unit_test(no_record_is_lost_when_the_writer_falls_behind),
    };
    return cmocka_run_group_tests(tests, NULL, remove_trace);
}
