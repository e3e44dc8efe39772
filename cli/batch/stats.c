/* What a run did, as the JSON of --stats and as the closing table. */
#include "batch/stats.h"

#include "batch/ranks.h"
#include "support/terminal.h"

#include <stdlib.h>

enum { WIDEST_NAME = 32 };

size_t count_in(const json_t *object, const char *key)
{
    return (size_t)json_integer_value(json_object_get(object, key));
}

json_t *tally_to_json(tally items)
{
    return allocated(json_pack("{sI sI sI}", "done", (json_int_t)items.done, "skipped",
                               (json_int_t)items.skipped, "failed", (json_int_t)items.failed));
}

tally tally_from_json(const json_t *items)
{
    return (tally){count_in(items, "done"), count_in(items, "skipped"), count_in(items, "failed")};
}

/* JSON is in UTF-8, which the name of a file need not be. Then its bytes are spelled out. */
json_t *text_to_json(const char *text)
{
    json_t *value = json_string(text);
    if (!value) {
        char *spelled = spell_out(text, true);
        value = json_string(spelled);
        free(spelled);
    }
    return value;
}

json_t *stats_failure(size_t position, const char *name, const char *message)
{
    return allocated(json_pack("{sI so so}", "position", (json_int_t)position, "name",
                               text_to_json(name), "message", text_to_json(message)));
}

static int compare_failures(const void *a, const void *b)
{
    return compare_numbers(count_in(*(json_t *const *)a, "position"),
                           count_in(*(json_t *const *)b, "position"));
}

json_t *stats_sort_failures(const json_t *failures)
{
    size_t count = json_array_size(failures);
    json_t **entries = allocate(count, sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        entries[i] = json_array_get(failures, i);
    }
    qsort(entries, count, sizeof *entries, compare_failures);
    json_t *sorted = allocated(json_array());
    for (size_t i = 0; i < count; i++) {
        json_array_append(sorted, entries[i]);
    }
    free(entries);
    return sorted;
}

const char *device_kind_name(cw_device_kind kind)
{
    return kind == CW_DEVICE_GPU ? "gpu" : kind == CW_DEVICE_CPU ? "cpu" : "other";
}

static json_int_t scaled(uint64_t count, double scale)
{
    return (json_int_t)((double)count * scale + 0.5);
}

json_t *stats_of_devices(cw_runtime *runtime, double scale)
{
    json_t *devices = allocated(json_array());
    for (size_t i = 0; runtime && i < cw_runtime_device_count(runtime); i++) {
        cw_device *device = cw_runtime_device(runtime, i);
        const cw_device_info *info = cw_device_describe(device);
        cw_device_stats stats = {.struct_size = sizeof stats};
        bool is_lost = cw_device_read_stats(device, &stats) == CW_ERROR_DEVICE_LOST;
        json_array_append_new(
            devices,
            json_pack(
                "{so ss sI sI sb sI sI sf sI sI sI sI}", "name", json_string_nocheck(info->name),
                "kind", device_kind_name(info->kind), "index", (json_int_t)info->index, "rank",
                (json_int_t)ranks_own(), "lost", is_lost, "launches", scaled(stats.launches, scale),
                "fused_launches", scaled(stats.fused_launches, scale), "busy_seconds",
                stats.busy_seconds * scale, "bytes_in", scaled(stats.bytes_in, scale), "bytes_out",
                scaled(stats.bytes_out, scale), "peak_bytes", (json_int_t)stats.peak_bytes,
                "evicted_bytes", scaled(stats.evicted_bytes, scale)));
    }
    return devices;
}

static const char *name_in(const json_t *device)
{
    return json_string_value(json_object_get(device, "name"));
}

void stats_print_devices(FILE *file, const json_t *devices, double seconds)
{
    static const char row[] = "%-6s %-*.*s %9s%s %5s %10s %10s %10s %10s%s";
    size_t width = strlen("name");
    bool has_fused = false;
    for (size_t i = 0; i < json_array_size(devices); i++) {
        has_fused |= count_in(json_array_get(devices, i), "fused_launches") > 0;
        width = larger(width, smaller(strlen(name_in(json_array_get(devices, i))), WIDEST_NAME));
    }
    if (json_array_size(devices)) {
        print_line(file, row, ranks_count() > 1 ? "rank" : "device", (int)width, (int)width, "name",
                   "launches", has_fused ? "     fused" : "", "busy", "in", "out", "peak",
                   "evicted", "");
    }
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        double busy = json_number_value(json_object_get(device, "busy_seconds"));
        print_line(
            file, row, phrase_of("%zu", ranks_count() > 1 ? count_in(device, "rank") : i).text,
            (int)width, (int)width, name_in(device),
            phrase_of("%zu", count_in(device, "launches")).text,
            has_fused ? phrase_of(" %9zu", count_in(device, "fused_launches")).text : "",
            phrase_of("%.0f%%", busy < seconds ? 100 * busy / seconds : 100 * (busy > 0)).text,
            bytes_phrase(count_in(device, "bytes_in")).text,
            bytes_phrase(count_in(device, "bytes_out")).text,
            bytes_phrase(count_in(device, "peak_bytes")).text,
            bytes_phrase(count_in(device, "evicted_bytes")).text,
            json_is_true(json_object_get(device, "lost")) ? "  lost" : "");
    }
}

bool write_json(FILE *file, const void *value, problem *trouble)
{
    (void)trouble;
    return json_dumpf(value, file, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) == 0 &&
           fputc('\n', file) != EOF;
}
