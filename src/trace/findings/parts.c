/* What launches would take if their work were shared better among the devices. */
#include "trace/findings/suspects.h"

#include <stdlib.h>

typedef struct load {
    double work_items;
    double time;
} load;

static void add_load(load *sum, const cwi_event *launch)
{
    sum->work_items += launch->volume;
    sum->time += (double)cwi_event_length(launch);
}

static double rate_of(const load *sum)
{
    return sum->time > 0 ? sum->work_items / sum->time : 0;
}

static void scale(cwi_inquiry *inquiry, const cwi_event *launch, double factor)
{
    double length = (double)cwi_event_length(launch);
    inquiry->trims[launch - inquiry->timeline->events.items].work =
        (int64_t)cwi_event_length(launch) - (int64_t)cwi_trace_time(length * factor);
}

/* Each device keeps the rate that it showed, and all end together. */
static void balance(cwi_inquiry *inquiry, const cwi_event *const *launches, size_t count)
{
    size_t place_count = inquiry->timeline->place_count;
    load loads[CWI_MAX_PLACES];
    memset(loads, 0, place_count * sizeof *loads);
    for (size_t i = 0; i < count; i++) {
        add_load(&loads[launches[i]->place], launches[i]);
    }
    double work_items = 0;
    double rate = 0;
    for (size_t place = 1; place < place_count; place++) {
        work_items += loads[place].work_items;
        rate += rate_of(&loads[place]);
    }
    for (size_t i = 0; i < count; i++) {
        double time = loads[launches[i]->place].time;
        scale(inquiry, launches[i], time > 0 ? work_items / rate / time : 1);
    }
}

void cwi_trim_uneven_parts(cwi_inquiry *inquiry)
{
    const cwi_analysis *analysis = inquiry->analysis;
    for (size_t first = 0, count = 0; first < analysis->launches.count; first += count) {
        count = cwi_task_launch_count(analysis, first);
        const cwi_event *const *launches = analysis->launches.items + first;
        bool are_alike = true;
        for (size_t i = 0; i < count; i++) {
            are_alike &=
                inquiry->blames[launches[i] - inquiry->timeline->events.items].usual == 0 &&
                launches[i]->fused_tasks == launches[0]->fused_tasks;
        }
        if (launches[0]->parts > 1 && are_alike) {
            balance(inquiry, launches, count);
        }
    }
}

/* ---- Launches that ran whole while other devices were idle ---- */

/* `sums` has the length of the gaps before each, and of all. */
static uint64_t idle_before(const cwi_usage *usage, const uint64_t *sums, uint64_t time)
{
    size_t count = 0;
    for (size_t limit = usage->gaps.count; count < limit;) {
        size_t middle = (count + limit) / 2;
        if (usage->gaps.items[middle].end <= time) {
            count = middle + 1;
        } else {
            limit = middle;
        }
    }
    uint64_t start = count < usage->gaps.count ? usage->gaps.items[count].start : time;
    return sums[count] + time - CWI_MIN(start, time);
}

/* Of a device that has not run the kernel, only its model tells: one like the launch's own is as
 * fast, and so at least is a GPU beside a CPU. */
static double relative_speed(const cwi_timeline *timeline, const load *loads, size_t own,
                             size_t other)
{
    if (timeline->places[own].name == timeline->places[other].name) {
        return 1;
    }
    if (rate_of(&loads[own]) > 0 && rate_of(&loads[other]) > 0) {
        return rate_of(&loads[other]) / rate_of(&loads[own]);
    }
    return cwi_place_is(timeline, own, "cpu") && cwi_place_is(timeline, other, "gpu") ? 1 : 0;
}

/* The idle devices are shared among the busy ones. */
static double speedup(const cwi_inquiry *inquiry, const cwi_event *launch, const load *loads,
                      uint64_t *const *sums)
{
    double spare = 0;
    double busy = 0;
    for (size_t place = 1; place < inquiry->timeline->place_count; place++) {
        const cwi_usage *usage = &inquiry->analysis->usage[place];
        uint64_t idle = idle_before(usage, sums[place], launch->end) -
                        idle_before(usage, sums[place], launch->start);
        double share = (double)idle / (double)cwi_event_length(launch);
        spare += share * relative_speed(inquiry->timeline, loads, launch->place, place);
        busy += 1 - share;
    }
    return 1 + spare / fmax(busy, 1);
}

/* Where the scheduler judged that one device is as good, there is nothing to advise. */
static bool could_be_split(const cwi_event *launch)
{
    return launch->parts <= 1 && cwi_event_length(launch) > 0 &&
           launch->unsplit != CWI_UNSPLIT_NO_GAIN && launch->unsplit != CWI_UNSPLIT_OTHER_WORK &&
           launch->unsplit != CWI_UNSPLIT_TILED;
}

static uint64_t *sum_gaps(const cwi_usage *usage)
{
    uint64_t *sums = cwi_alloc(usage->gaps.count + 1, sizeof *sums);
    for (size_t i = 0; sums && i < usage->gaps.count; i++) {
        sums[i + 1] = sums[i] + usage->gaps.items[i].end - usage->gaps.items[i].start;
    }
    return sums;
}

bool cwi_trim_unsplit(cwi_inquiry *inquiry)
{
    const cwi_analysis *analysis = inquiry->analysis;
    const cwi_event *events = inquiry->timeline->events.items;
    size_t place_count = inquiry->timeline->place_count;
    load *loads =
        cwi_alloc(analysis->kernels.count * place_count, sizeof *loads); /* [kernel][place] */
    uint64_t *sums[CWI_MAX_PLACES] = {NULL};
    bool enough = loads != NULL;
    for (size_t place = 1; enough && place < place_count; place++) {
        sums[place] = sum_gaps(&analysis->usage[place]);
        enough = sums[place] != NULL;
    }
    for (size_t i = 0; enough && i < analysis->launches.count; i++) {
        const cwi_event *launch = analysis->launches.items[i];
        add_load(&loads[analysis->facts[launch - events].kernel * place_count + launch->place],
                 launch);
    }
    for (size_t i = 0; enough && i < analysis->launches.count; i++) {
        const cwi_event *launch = analysis->launches.items[i];
        if (could_be_split(launch)) {
            const load *own = &loads[analysis->facts[launch - events].kernel * place_count];
            scale(inquiry, launch, 1 / speedup(inquiry, launch, own, sums));
        }
    }
    for (size_t place = 1; place < place_count; place++) {
        free(sums[place]);
    }
    free(loads);
    return enough;
}
