/* Keeps the cost model on disk between processes.
 *
 * The file is {"version": 2, "timings": [[key, model, speed, launch seconds, items, seconds,
 * confirmed, avoided seconds, retries, offshoots, day], ...]}, the most recently used first. A
 * single sample is kept too, or a kernel that each process launches once would never be known. What
 * has not been used for a while is dropped. The file is replaced whole, so a reader never sees half
 * of it. */
#include "base/error.h"
#include "sched/cost/cost.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    VERSION = 2,
    MOST_TIMINGS = 4000,
    KEPT_DAYS = 60,
    DAY_SECONDS = 24 * 60 * 60,
    MOST_RETRIES = 20
};

static long today(void)
{
    return (long)(time(NULL) / DAY_SECONDS);
}

static bool is_plausible(double value)
{
    return value >= 1e-12 && value <= 1e18;
}

static void adopt(cwi_costs *costs, json_t *row)
{
    json_int_t key = 0;
    json_int_t model = 0;
    int confirmed = 0;
    int retries = 0;
    int offshoots = 0;
    int day = 0;
    double avoided = 0;
    cwi_timing timing = {0};
    if (json_unpack(row, "[IIFFFFbFiii]", &key, &model, &timing.speed, &timing.launch_seconds,
                    &timing.items, &timing.seconds, &confirmed, &avoided, &retries, &offshoots,
                    &day) != 0 ||
        !is_plausible(timing.speed) || !is_plausible(timing.launch_seconds) ||
        !is_plausible(timing.items) || !is_plausible(timing.seconds) ||
        !is_plausible(avoided + 1) || retries < 0 || retries > MOST_RETRIES ||
        labs(today() - day) > KEPT_DAYS) {
        return;
    }
    timing.model = (uint64_t)model;
    timing.sample_count = confirmed ? CWI_CONFIRMED : 1;
    timing.clock = -avoided;
    timing.retries = (unsigned)retries;
    cwi_cost *cost = cwi_costs_find(costs, (uint64_t)key);
    cwi_cost_adopt(cost, timing);
    if (cost) {
        cost->day = CWI_MAX(cost->day, day);
        cost->offshoots = CWI_MAX(cost->offshoots, offshoots != 0);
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

static void add_rows(const cwi_cost *cost, json_t *rows)
{
    for (size_t i = 0; i < cost->timings.count && json_array_size(rows) < MOST_TIMINGS; i++) {
        const cwi_timing *timing = &cost->timings.items[i];
        json_array_append_new(
            rows, json_pack("[IIffffbfiii]", (json_int_t)cost->key, (json_int_t)timing->model,
                            timing->speed, timing->launch_seconds, timing->items, timing->seconds,
                            timing->sample_count >= CWI_CONFIRMED, cost->clock - timing->clock,
                            (int)timing->retries, cost->offshoots != 0, (int)cost->day));
    }
}

/* Those that this process has run come first. */
static int compare_use(const void *left, const void *right)
{
    const cwi_cost *a = *(cwi_cost *const *)left;
    const cwi_cost *b = *(cwi_cost *const *)right;
    long first = 2 * a->day + (a->clock > 0);
    long second = 2 * b->day + (b->clock > 0);
    return (first < second) - (first > second);
}

static json_t *make_rows(const cwi_costs *costs)
{
    CWI_ARRAY(cwi_cost *) all = {0};
    for (size_t chain = 0; chain < CWI_COST_CHAINS; chain++) {
        for (cwi_cost *cost = costs->chains[chain]; cost && CWI_PUSH(all, cost);
             cost = cost->next) {
            cost->day = cost->clock > 0 ? today() : cost->day;
        }
    }
    json_t *rows = json_array();
    if (all.count) {
        qsort((void *)all.items, all.count, sizeof *all.items, compare_use);
    }
    for (size_t i = 0; i < all.count; i++) {
        add_rows(all.items[i], rows);
    }
    free((void *)all.items);
    return rows;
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
    json_t *file = json_pack("{siso}", "version", VERSION, "timings", make_rows(costs));
    if (file) {
        replace_file(file, folder);
    }
    json_decref(file);
}
