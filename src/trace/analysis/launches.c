/* Totals a trace's launches by kernel and by task, with how each task was split and fused. */
#include "trace/analysis/analysis.h"

#include <stdlib.h>

const char *cwi_unsplit_label(cwi_unsplit reason)
{
    static const char *const labels[CWI_UNSPLIT_COUNT] = {
        [CWI_UNSPLIT_UNKNOWN] = "the trace does not say why",
        [CWI_UNSPLIT_ONE_DEVICE] = "there is only one device",
        [CWI_UNSPLIT_PINNED] = "it can run on only one of the devices",
        [CWI_UNSPLIT_OFF] = "its splitting is switched off",
        [CWI_UNSPLIT_POLICY] = "the policy does not split",
        [CWI_UNSPLIT_LIBRARY] = "it is a library task",
        [CWI_UNSPLIT_KERNEL] = "its kernel cannot run in parts",
        [CWI_UNSPLIT_FLOAT_SUM] = "it sums floating-point numbers",
        [CWI_UNSPLIT_REGION] = "a region that it writes does not follow the launch",
        [CWI_UNSPLIT_OVERLAP] = "one part would touch what another writes",
        [CWI_UNSPLIT_REDUCTION] = "its reduction cannot have private copies",
        [CWI_UNSPLIT_NARROW] = "it has too few work-groups",
        [CWI_UNSPLIT_SHORT] = "it is too short to gain from it",
        [CWI_UNSPLIT_OTHER_WORK] = "the other devices had work of their own",
        [CWI_UNSPLIT_NO_GAIN] = "one device was predicted to be as fast",
        [CWI_UNSPLIT_TILED] = "it was tiled with the tasks around it",
    };
    return labels[reason];
}

static bool is_same_task(const cwi_event *a, const cwi_event *b)
{
    return a->task_id > 0 && a->run == b->run && a->task_id == b->task_id;
}

size_t cwi_task_launch_count(const cwi_analysis *analysis, size_t first)
{
    const cwi_event *const *launches = analysis->launches.items;
    size_t past = first + 1;
    while (past < analysis->launches.count && is_same_task(launches[first], launches[past])) {
        past++;
    }
    return past - first;
}

static int compare_launches(const void *left, const void *right)
{
    const cwi_event *a = *(const cwi_event *const *)left;
    const cwi_event *b = *(const cwi_event *const *)right;
    if (a->run != b->run || a->task_id != b->task_id) {
        return a->run != b->run ? cwi_compare(a->run, b->run) : cwi_compare(a->task_id, b->task_id);
    }
    return a->part != b->part ? cwi_compare(a->part, b->part) : (a > b) - (a < b);
}

static cwi_word kernel_of(const cwi_event *launch)
{
    return launch->kernel ? launch->kernel : launch->name;
}

/* A part that came in several launches was sliced to fit. */
static bool mark_slices(const cwi_timeline *timeline, cwi_analysis *analysis, size_t first,
                        size_t count)
{
    const cwi_event *const *launches = analysis->launches.items + first;
    bool any = false;
    for (size_t i = 1; i < count; i++) {
        if (launches[i]->part == launches[i - 1]->part) {
            analysis->facts[launches[i] - timeline->events.items].is_slice = true;
            analysis->facts[launches[i - 1] - timeline->events.items].is_slice = true;
            any = true;
        }
    }
    return any;
}

static void add_launch(cwi_launch_row *row, const cwi_event *launch, size_t position,
                       bool is_critical)
{
    uint64_t length = cwi_event_length(launch);
    if (row->launches == 0 || length > row->most) {
        row->longest = position;
        row->most = length;
    }
    row->least = row->launches++ == 0 ? length : CWI_MIN(row->least, length);
    row->total += length;
    row->predicted += launch->predicted;
    row->critical += is_critical ? length : 0;
    row->touched_bytes += launch->bytes;
}

int cwi_compare_launch_rows(const void *left, const void *right)
{
    const cwi_launch_row *a = left;
    const cwi_launch_row *b = right;
    if (a->total != b->total) {
        return cwi_compare(b->total, a->total);
    }
    return a->longest != b->longest ? cwi_compare(a->longest, b->longest)
                                    : cwi_compare(a->name, b->name);
}

static uint32_t *row_of(cwi_event_facts *facts, bool by_task)
{
    return by_task ? &facts->task : &facts->kernel;
}

/* Sorts the rows, and has their launches follow them. */
static bool sort_rows(const cwi_timeline *timeline, cwi_analysis *analysis, bool by_task)
{
    cwi_launch_rows *rows = by_task ? &analysis->tasks : &analysis->kernels;
    uint32_t *moved_to = cwi_alloc(rows->count, sizeof *moved_to);
    if (!moved_to) {
        return false;
    }
    CWI_SORT(*rows, cwi_compare_launch_rows);
    for (uint32_t i = 0; i < rows->count; i++) {
        moved_to[*row_of(&analysis->facts[rows->items[i].longest], by_task)] = i;
    }
    for (size_t i = 0; i < analysis->launches.count; i++) {
        uint32_t *row =
            row_of(&analysis->facts[analysis->launches.items[i] - timeline->events.items], by_task);
        *row = moved_to[*row];
    }
    free(moved_to);
    return true;
}

static bool fill_rows(const cwi_timeline *timeline, cwi_analysis *analysis, bool by_task)
{
    cwi_launch_rows *rows = by_task ? &analysis->tasks : &analysis->kernels;
    cwi_index index = {0};
    bool enough = true;
    for (size_t i = 0; enough && i < analysis->launches.count; i++) {
        const cwi_event *launch = analysis->launches.items[i];
        size_t position = (size_t)(launch - timeline->events.items);
        const cwi_word key[] = {by_task ? launch->name : kernel_of(launch), kernel_of(launch),
                                by_task ? launch->fused_tasks : 0, launch->fused_kernels};
        size_t row = 0;
        enough = cwi_index_find(&index, key, sizeof key, &row) &&
                 (row < rows->count ||
                  CWI_PUSH(*rows, (cwi_launch_row){.name = key[0],
                                                   .kernel = key[1],
                                                   .fused_tasks = launch->fused_tasks,
                                                   .fused_kernels = launch->fused_kernels}));
        if (enough) {
            add_launch(&rows->items[row], launch, position, analysis->facts[position].is_critical);
            *row_of(&analysis->facts[position], by_task) = (uint32_t)row;
        }
    }
    cwi_index_free(&index);
    return enough && sort_rows(timeline, analysis, by_task);
}

/* Some parts of a fused task may have gone member by member. Each member then has launches under
 * its own number, so those are what it is counted by. */
static const cwi_event *choose_launch(const cwi_event *const *launches, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (launches[i]->unfused != CWI_FUSED) {
            return launches[i];
        }
    }
    return launches[0];
}

static void count_tasks(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    for (size_t first = 0, count = 0; first < analysis->launches.count; first += count) {
        count = cwi_task_launch_count(analysis, first);
        const cwi_event *launch = choose_launch(analysis->launches.items + first, count);
        const cwi_event_facts *facts = &analysis->facts[launch - timeline->events.items];
        cwi_launch_row *rows[] = {&analysis->kernels.items[facts->kernel],
                                  &analysis->tasks.items[facts->task]};
        bool is_sliced = mark_slices(timeline, analysis, first, count);
        for (size_t i = 0; i < 2; i++) {
            rows[i]->tasks++;
            rows[i]->unfused[launch->unfused]++;
            rows[i]->sliced += is_sliced;
            *(launch->parts > 1 ? &rows[i]->split : &rows[i]->unsplit[launch->unsplit]) += 1;
        }
    }
}

static bool list_launches(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    cwi_index shapes = {0};
    size_t shape_count = 0;
    bool enough = true;
    for (size_t i = 0; enough && i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        if (event->category == CWI_CATEGORY_KERNEL) {
            const uint64_t key[] = {event->place, kernel_of(event), event->shape};
            size_t shape = 0;
            enough = CWI_PUSH(analysis->launches, event) &&
                     cwi_index_find(&shapes, key, sizeof key, &shape);
            analysis->facts[i].shape = (uint32_t)shape;
            analysis->facts[i].is_first = shape == shape_count;
            shape_count += shape == shape_count;
        }
    }
    cwi_index_free(&shapes);
    CWI_SORT(analysis->launches, compare_launches);
    return enough;
}

bool cwi_total_launches(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    bool enough = list_launches(timeline, analysis) && fill_rows(timeline, analysis, false) &&
                  fill_rows(timeline, analysis, true);
    if (enough) {
        count_tasks(timeline, analysis);
    }
    return enough;
}
