/* A run of 100 ms, small enough to work out its report on paper.
 *
 *   ms     0    10        30     50   55   60       75     85  88    100
 *   host   file                                     decide
 *   GPU         upload a  blur   b out                         blur
 *   CPU          side                 b in sharpen
 */
#include "traces.h"

enum { GPU, CPU, MIB = 1 << 20, UPLOADS = 8, DOWNLOADS = 9, NO_QUEUE = 10 };

void record_story(void)
{
    const cwi_trace_command commands[] = {
        {1, CWI_TRACE_ALLOCATE, GPU, NO_QUEUE, .start = 10, .end = 11, .data = "a",
         .bytes = (size_t)6 * MIB, .memory_bytes = (size_t)6 * MIB},
        {4, CWI_TRACE_KERNEL, CPU, 0, .task = "side", .kernel = "side", .start = 12, .end = 20,
         .reason = "first piece", .predicted_seconds = 7},
        {2, CWI_TRACE_UPLOAD, GPU, UPLOADS, .task = "first pass", .start = 11, .end = 30, AFTER(1),
         .data = "a", .box = cw_box2(0, 0, 1024, 1024), .bytes = (size_t)4 * MIB},
        {3, CWI_TRACE_KERNEL, GPU, 0, .task = "first pass", .kernel = "blur", .start = 30,
         .end = 50, AFTER(2), .reason = "earliest finish", .predicted_seconds = 18},
        {5, CWI_TRACE_DOWNLOAD, GPU, DOWNLOADS, .task = "sharpen", .start = 50, .end = 55, AFTER(3),
         .data = "b", .box = cw_box2(0, 256, 1024, 256), .bytes = MIB},
        {6, CWI_TRACE_UPLOAD, CPU, UPLOADS, .task = "sharpen", .start = 55, .end = 60, AFTER(5),
         .data = "b", .box = cw_box2(0, 256, 1024, 256), .bytes = MIB},
        {7, CWI_TRACE_BARRIER, CWI_TRACE_HOST, 0, .start = 60, .end = 60, AFTER(6, 4)},
        {8, CWI_TRACE_KERNEL, CPU, 0, .task = "sharpen", .kernel = "sharpen", .start = 60,
         .end = 75, AFTER(7, 999), .reason = "the only device allowed", .predicted_seconds = 15},
        {9, CWI_TRACE_HOST_TASK, CWI_TRACE_HOST, 0, .task = "decide", .start = 75, .end = 85,
         AFTER(8)},
        {11, CWI_TRACE_FREE, GPU, NO_QUEUE, .start = 86, .end = 86, .data = "a",
         .bytes = (size_t)4 * MIB, .memory_bytes = (size_t)2 * MIB},
        {10, CWI_TRACE_KERNEL, GPU, 0, .task = "second pass", .kernel = "blur", .start = 88,
         .end = 100, AFTER(9), .reason = "earliest finish", .predicted_seconds = 20},
    };
    cwi_trace *trace = begin_trace();
    add_span(trace, "file", "load a.npy", 0, 10);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        cwi_trace_command command = commands[i];
        command.submitted = 10;
        add_command(trace, command);
    }
    add_eviction(trace, GPU, "a", (size_t)4 * MIB, 86);
    end_trace(trace);
}

typedef struct figure {
    const char *path;
    long value;
} figure;

void assert_report_of_story(const char *path)
{
    static const figure milliseconds[] = {
        {"seconds", 100},
        {"critical_path_seconds", 1 + 19 + 20 + 5 + 5 + 15 + 10 + 12},
        {"devices/0/busy_seconds", 20 + 12},
        {"devices/0/idle_seconds/transfer", 19},
        {"devices/0/idle_seconds/dependency", 75 - 50},
        {"devices/0/idle_seconds/host", 10 + 1 + 10 + 3},
        {"devices/0/idle_seconds/no_work", 0},
        {"devices/1/busy_seconds", 8 + 15},
        {"devices/1/idle_seconds/transfer", 5 + 5},
        {"devices/1/idle_seconds/dependency", 50 - 20},
        {"devices/1/idle_seconds/host", 10 + 2},
        {"devices/1/idle_seconds/no_work", 100 - 75},
        {"kernels/0/seconds", 32},
        {"kernels/0/min_seconds", 12},
        {"kernels/0/max_seconds", 20},
        {"kernels/0/predicted_seconds", 38},
        {"kernels/0/critical_path_seconds", 32},
        {"kernels/2/critical_path_seconds", 0},
    };
    static const figure counts[] = {
        {"format", 1},
        {"devices/0/launches", 2},
        {"devices/0/bytes_in", 4L * MIB},
        {"devices/0/bytes_out", MIB},
        {"devices/0/peak_bytes", 6L * MIB},
        {"devices/0/evicted_bytes", 4L * MIB},
        {"devices/1/launches", 2},
        {"devices/1/bytes_in", MIB},
        {"devices/1/bytes_out", 0},
        {"transfers/2/from", GPU},
        {"transfers/2/to", CPU},
        {"transfers/2/bytes", MIB},
    };
    json_t *report = report_json(path);
    for (size_t i = 0; i < sizeof milliseconds / sizeof *milliseconds; i++) {
        assert_int_equal(microseconds_at(report, milliseconds[i].path),
                         milliseconds[i].value * 1000);
    }
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        assert_int_equal(count_at(report, counts[i].path), counts[i].value);
    }
    assert_true(json_is_true(value_at(report, "complete")));
    assert_string_equal(text_at(report, "kernels/0/name"), "blur");
    json_decref(report);
}
