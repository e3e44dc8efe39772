/* Makes traces and reads their reports, for the tests of this folder. */
#include "traces.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

const char *trace_path(void)
{
    static char path[64];
    (void)snprintf(path, sizeof path, "trace-%ld.json", (long)getpid());
    return path;
}

int remove_trace(void **state)
{
    (void)state;
    (void)remove(trace_path());
    return 0;
}

cwi_trace *begin_trace(void)
{
    const cw_device_info gpu = {.name = "Test GPU", .kind = CW_DEVICE_GPU, .budget_bytes = 8 << 20};
    const cw_device_info cpu = {.name = "Test CPU", .kind = CW_DEVICE_CPU, .budget_bytes = 1 << 30};
    cwi_error error = {0};
    cwi_trace *trace =
        cwi_trace_open(trace_path(), (const cw_device_info *[]){&gpu, &cpu}, 2, false, &error);
    assert_string_equal(cwi_error_text(&error), "");
    return trace;
}

void end_trace(cwi_trace *trace)
{
    cwi_error error = {0};
    assert_int_equal(cwi_trace_close(trace, &error), CW_OK);
}

void add_command(cwi_trace *trace, cwi_trace_command command)
{
    command.run = command.run ? command.run : 1;
    command.item = cwi_trace_item(trace);
    command.issued = (command.issued > 0 ? command.issued : command.start) / 1000;
    command.submitted /= 1000;
    command.start /= 1000;
    command.end /= 1000;
    command.predicted_seconds /= 1000;
    cwi_trace_add_command(trace, &command);
}

void add_span(cwi_trace *trace, const char *category, const char *name, double start, double end)
{
    cwi_trace_add_mark(trace, (cwi_trace_mark){CWI_MARK_SPAN, category, name, .start = start / 1000,
                                               .end = end / 1000});
}

void add_eviction(cwi_trace *trace, int device, const char *data, size_t bytes, double time)
{
    cwi_trace_add_mark(trace, (cwi_trace_mark){CWI_MARK_EVICTION, .text = data, .end = time / 1000,
                                               .device = device, .bytes = bytes});
}

char *read_text(const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t size = 0;
    assert_non_null(file);
    assert_true(getdelim(&text, &size, '\0', file) > 0);
    assert_int_equal(fclose(file), 0);
    return text;
}

/* Without `against`, the report alone. */
char *comparison_text(cw_report *report, const cw_report *against, cw_report_format format)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    cw_status status = against ? cw_report_write_comparison(report, against, format, file)
                               : cw_report_write(report, format, file);
    assert_string_equal(cw_report_error(report), "");
    assert_int_equal(status, CW_OK);
    assert_int_equal(fclose(file), 0);
    return text;
}

char *report_text(const char *path, cw_report_format format)
{
    cw_report *report = cw_report_open(path);
    char *text = comparison_text(report, NULL, format);
    cw_report_release(report);
    return text;
}

json_t *report_json(const char *path)
{
    char *text = report_text(path, CW_REPORT_JSON);
    json_t *report = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(report);
    free(text);
    return report;
}

json_t *value_at(const json_t *root, const char *path)
{
    size_t length = strcspn(path, "/");
    json_t *value = json_is_array(root) ? json_array_get(root, strtoul(path, NULL, 10))
                                        : json_object_getn(root, path, length);
    if (!value) {
        fail_msg("there is no \"%s\"", path);
    }
    return path[length] ? value_at(value, path + length + 1) : value;
}

long count_at(const json_t *root, const char *path)
{
    assert_true(json_is_integer(value_at(root, path)));
    return (long)json_integer_value(value_at(root, path));
}

const char *text_at(const json_t *root, const char *path)
{
    assert_true(json_is_string(value_at(root, path)));
    return json_string_value(value_at(root, path));
}

long microseconds_at(const json_t *root, const char *path)
{
    assert_true(json_is_number(value_at(root, path)));
    return lround(json_number_value(value_at(root, path)) * 1e6);
}

json_t *events_of(const char *path, const char *category)
{
    json_t *file = json_load_file(path, JSON_REJECT_DUPLICATES, NULL);
    json_t *events = value_at(file, "traceEvents");
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        const char *own = json_string_value(json_object_get(event, "cat"));
        if (own && (!category || strcmp(own, category) == 0)) {
            json_array_append(found, event);
        }
    }
    json_decref(file);
    return found;
}
