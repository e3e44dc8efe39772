/* What differs between two runs. */
#include "trace/analysis/compare.h"

#include <stdlib.h>

typedef struct relative {
    const char *name;
    size_t elder; /* an earlier kernel of its family, or else itself */
    char *family; /* of the eldest: the names of all */
} relative;

typedef struct gatherer {
    cwi_comparison *comparison;
    cwi_index index;
    size_t run;
    bool failed;

    /* Kernels that either run fused with each other are compared as one family, since a fused
     * launch does not show what each of them took. */
    cwi_index kernel_index;
    CWI_ARRAY(relative) kernels;
} gatherer;

static void add(gatherer *into, cwi_change_kind kind, const char *name, cwi_figures figures)
{
    if (into->failed || (figures.time == 0 && figures.count == 0)) {
        return;
    }
    cwi_comparison *comparison = into->comparison;
    char *key = cwi_format("%u%s", kind, name);
    size_t position = 0;
    into->failed = !key || !cwi_index_find(&into->index, key, strlen(key), &position);
    free(key);
    if (!into->failed && position == comparison->changes.count) {
        into->failed =
            !CWI_PUSH(comparison->changes, (cwi_change){.kind = kind, .name = cwi_strdup(name)}) ||
            !comparison->changes.items[position].name;
    }
    if (!into->failed) {
        cwi_figures *sum = &comparison->changes.items[position].runs[into->run];
        *sum = (cwi_figures){sum->time + figures.time, sum->count + figures.count,
                             sum->bytes + figures.bytes};
    }
}

/* Adds the kernel if it is new. The result is meaningless once `failed` is set. */
static size_t eldest_of(gatherer *into, const char *name)
{
    size_t at = 0;
    into->failed =
        into->failed || !cwi_index_find(&into->kernel_index, name, strlen(name), &at) ||
        (at >= into->kernels.count && !CWI_PUSH(into->kernels, (relative){name, at, NULL}));
    while (!into->failed && into->kernels.items[at].elder != at) {
        at = into->kernels.items[at].elder;
    }
    return at;
}

static void join_families(gatherer *into, const cwi_timeline *timeline,
                          const cwi_analysis *analysis)
{
    for (size_t i = 0; i < analysis->kernels.count; i++) {
        cwi_members members = cwi_members_of(timeline, &analysis->kernels.items[i]);
        for (size_t member = 1; member < members.count; member++) {
            size_t a = eldest_of(into, cwi_word_text(timeline, members.kernels[0]));
            size_t b = eldest_of(into, cwi_word_text(timeline, members.kernels[member]));
            if (!into->failed) {
                into->kernels.items[CWI_MAX(a, b)].elder = CWI_MIN(a, b);
            }
        }
    }
}

static void name_families(gatherer *into)
{
    for (size_t i = 0; !into->failed && i < into->kernels.count; i++) {
        size_t eldest = eldest_of(into, into->kernels.items[i].name);
        if (!into->failed) {
            char **family = &into->kernels.items[eldest].family;
            char *longer = cwi_format("%s%s%s", *family ? *family : "", *family ? " + " : "",
                                      into->kernels.items[i].name);
            free(*family);
            *family = longer;
            into->failed = !longer;
        }
    }
}

static void add_kernel(gatherer *into, const char *name, const cwi_launch_row *row)
{
    size_t eldest = eldest_of(into, name);
    const char *family = into->failed ? NULL : into->kernels.items[eldest].family;
    add(into, CWI_CHANGE_KERNEL, family ? family : name,
        (cwi_figures){row->total, row->launches, row->touched_bytes});
}

static void add_run(gatherer *into, const cwi_timeline *timeline, const cwi_analysis *analysis)
{
    for (size_t i = 0; i < analysis->own_kernels.count; i++) {
        const cwi_launch_row *row = &analysis->own_kernels.items[i];
        add_kernel(into, cwi_word_text(timeline, row->name), row);
    }
    for (size_t from = 0; from < timeline->place_count; from++) {
        for (size_t to = 0; to < timeline->place_count; to++) {
            const cwi_traffic *link = &analysis->links[from][to];
            add(into, CWI_CHANGE_TRANSFER, cwi_link_name(from, to).text,
                (cwi_figures){link->time, link->transfers, link->bytes});
        }
    }
    for (cwi_work_stage stage = 0; stage < CWI_STAGE_COUNT; stage++) {
        const cwi_stage_total *total = &analysis->stages[stage];
        add(into, CWI_CHANGE_STAGE, cwi_stage_name(stage),
            (cwi_figures){.time = total->time, .count = total->events});
    }
    for (cwi_wait wait = 0; wait < CWI_WAIT_COUNT; wait++) {
        uint64_t time = 0;
        for (size_t place = 1; place < timeline->place_count; place++) {
            time += analysis->usage[place].waits[wait] / (timeline->place_count - 1);
        }
        add(into, CWI_CHANGE_WAIT, cwi_wait_name(wait), (cwi_figures){.time = time});
    }
}

static uint64_t difference(const cwi_change *change)
{
    return CWI_MAX(change->runs[0].time, change->runs[1].time) -
           CWI_MIN(change->runs[0].time, change->runs[1].time);
}

static int compare_changes(const void *left, const void *right)
{
    const cwi_change *a = left;
    const cwi_change *b = right;
    if (difference(a) != difference(b)) {
        return cwi_compare(difference(b), difference(a));
    }
    return a->kind != b->kind ? cwi_compare(a->kind, b->kind) : strcmp(a->name, b->name);
}

bool cwi_compare_runs(const cwi_timeline *const timelines[2], const cwi_analysis *const analyses[2],
                      cwi_comparison *comparison)
{
    gatherer into = {.comparison = comparison};
    for (size_t run = 0; run < 2; run++) {
        join_families(&into, timelines[run], analyses[run]);
    }
    name_families(&into);
    for (; into.run < 2; into.run++) {
        add_run(&into, timelines[into.run], analyses[into.run]);
    }
    for (size_t i = 0; i < into.kernels.count; i++) {
        free(into.kernels.items[i].family);
    }
    free(into.kernels.items);
    cwi_index_free(&into.kernel_index);
    cwi_index_free(&into.index);
    if (!into.failed) {
        CWI_SORT(comparison->changes, compare_changes);
    }
    return !into.failed;
}

void cwi_comparison_free(cwi_comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes.count; i++) {
        free(comparison->changes.items[i].name);
    }
    free(comparison->changes.items);
}
