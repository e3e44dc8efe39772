/* Makes traces and reads their reports, for the tests of this folder. */
#ifndef TESTS_TRACE_TRACES_H
#define TESTS_TRACE_TRACES_H

#include "trace/record.h"

#include <clweave/report.h>

#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The file that each test records to; one for each process. */
const char *trace_path(void);

/* A group teardown for cmocka. */
int remove_trace(void **state);

/* Starts a trace of a GPU (device 0) and a CPU (device 1). */
cwi_trace *begin_trace(void);
void end_trace(cwi_trace *trace);

/* The times of these are in milliseconds. By default a command is of run 1, and issued as it
 * starts. */
void add_span(cwi_trace *trace, const char *category, const char *name, double start, double end);
void add_eviction(cwi_trace *trace, int device, const char *data, size_t bytes, double time);
void add_command(cwi_trace *trace, cwi_trace_command command);
#define AFTER(...)                                                                                 \
    .after = (const uint64_t[]){__VA_ARGS__},                                                      \
    .after_count = sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

/* Records the run that story.c describes, and that format1.json holds. */
void record_story(void);
void assert_report_of_story(const char *path);

/* These return what the caller frees. */
char *read_text(const char *path);
char *report_text(const char *path, cw_report_format format);
char *comparison_text(cw_report *report, const cw_report *against, cw_report_format format);
json_t *report_json(const char *path);

/* The value at a path such as "devices/0/launches", which must exist. */
json_t *value_at(const json_t *root, const char *path);
long count_at(const json_t *root, const char *path);
const char *text_at(const json_t *root, const char *path);

/* A number of seconds, in whole microseconds. */
long microseconds_at(const json_t *root, const char *path);

/* The events of one category, or with any for NULL, as Jansson alone reads a trace file. */
json_t *events_of(const char *path, const char *category);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part)) {                                                                 \
            fail_msg("\"%s\" is not in: %s", part, text);                                          \
        }                                                                                          \
    } while (0)

#endif
