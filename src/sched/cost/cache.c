/* Keeps the cost model on disk between processes.
 *
 * The file is {"version": 1, "timings": [[key, model, speed, launch seconds, items, seconds,
 * confirmed], ...]}, with what was learned last first. A single sample is kept too, or a kernel
 * that each process launches once would never be known. The file is replaced whole, so a reader
 * never sees half of it. */
#include "base/error.h"
#include "sched/cost/cost.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { VERSION = 1, MOST_TIMINGS = 4000 };

static bool is_plausible(double value)
{
    return value >= 1e-12 && value <= 1e18;
}

static void adopt(cwi_costs *costs, json_t *row)
{
    json_int_t key = 0;
    json_int_t model = 0;
    int confirmed = 0;
    cwi_timing timing = {0};
    if (json_unpack(row, "[IIFFFFb]", &key, &model, &timing.speed, &timing.launch_seconds,
                    &timing.items, &timing.seconds, &confirmed) == 0 &&
        is_plausible(timing.speed) && is_plausible(timing.launch_seconds) &&
        is_plausible(timing.items) && is_plausible(timing.seconds)) {
        timing.model = (uint64_t)model;
        timing.sample_count = confirmed ? CWI_CONFIRMED : 1;
        cwi_cost_adopt(cwi_costs_find(costs, (uint64_t)key), timing);
    }
}

void cwi_costs_load(cwi_costs *costs, const char *folder)
{
    char *path = cwi_format("%s/costs.json", folder);
    json_t *file = path ? json_load_file(path, 0, NULL) : NULL;
    if (json_integer_value(json_object_get(file, "version")) == VERSION) {
        const json_t *rows = json_object_get(file, "timings");
        for (size_t i = 0; i < CWI_MIN(json_array_size(rows), MOST_TIMINGS); i++) {
            adopt(costs, json_array_get(rows, i));
        }
    }
    json_decref(file);
    free(path);
}

static void add_rows(const cwi_costs *costs, bool learned, json_t *rows)
{
    for (size_t chain = 0; chain < CWI_COST_CHAINS; chain++) {
        for (const cwi_cost *cost = costs->chains[chain]; cost; cost = cost->next) {
            for (size_t i = 0; i < cost->timings.count; i++) {
                const cwi_timing *timing = &cost->timings.items[i];
                if (timing->learned == learned && json_array_size(rows) < MOST_TIMINGS) {
                    json_array_append_new(rows, json_pack("[IIffffb]", (json_int_t)cost->key,
                                                          (json_int_t)timing->model, timing->speed,
                                                          timing->launch_seconds, timing->items,
                                                          timing->seconds,
                                                          timing->sample_count >= CWI_CONFIRMED));
                }
            }
        }
    }
}

static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static void replace_file(const json_t *file, const char *folder)
{
    char *path = cwi_format("%s/costs.json", folder);
    char *draft = cwi_format("%s/costs.XXXXXX", folder);
    char *text = json_dumps(file, JSON_COMPACT | JSON_REAL_PRECISION(9));
    int descriptor = -1;
    if (path && draft && text) {
        make_parents(path);
        descriptor = mkstemp(draft);
    }
    if (descriptor >= 0) {
        bool written = write(descriptor, text, strlen(text)) == (ssize_t)strlen(text);
        if (close(descriptor) != 0 || !written || rename(draft, path) != 0) {
            unlink(draft);
        }
    }
    free(text);
    free(draft);
    free(path);
}

void cwi_costs_save(cwi_costs *costs, const char *folder)
{
    if (!costs->learned) {
        return;
    }
    /* Another process may have added to the file meanwhile. */
    cwi_costs_load(costs, folder);
    json_t *rows = json_array();
    add_rows(costs, true, rows);
    add_rows(costs, false, rows);
    json_t *file = json_pack("{siso}", "version", VERSION, "timings", rows);
    if (file) {
        replace_file(file, folder);
    }
    json_decref(file);
}
