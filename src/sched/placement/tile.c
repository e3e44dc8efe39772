/* Places a launch that does not fit together with those after it, where that saves copies. */
#include "sched/placement/internal.h"

enum { MOST_SKIPPED = 8, MOST_SEARCHED = 256 };

static const double LEAST_SAVING = 1.25;

static size_t find_queued(const cwi_placement *placement, const cw_run *run, uint32_t task,
                          size_t most)
{
    const cwi_heap *heap = &placement->ready->heap;
    for (size_t i = 0; i < CWI_MIN(heap->count, most); i++) {
        if (heap->items[i].run == run && heap->items[i].task == task) {
            return i;
        }
    }
    return SIZE_MAX;
}

static bool add_task(cwi_band *band, cw_run *run, uint32_t index)
{
    const cwi_task *task = cwi_run_task(run, index);
    cw_box items = cwi_task_range(task);
    unsigned axis = 0;
    bool is_added = task->kind == CWI_TASK_KERNEL && task->split == CW_SPLIT_AUTO && !task->rows &&
                    (task->devices & cwi_device_bit(band->device->position)) &&
                    cwi_cut_axis(run->body, task, &items, 2, &axis) &&
                    cwi_band_add(band, index, axis);
    if (is_added) {
        cwi_task_gather(run, index);
    }
    return is_added;
}

/* What waits for a task that is left out is left out too. */
static void gather(const cwi_placement *placement, cwi_band *band, cw_run *run, uint32_t first)
{
    size_t skipped = add_task(band, run, first) ? 0 : MOST_SKIPPED;
    for (uint32_t index = first + 1; index < run->body->tasks.count && skipped < MOST_SKIPPED;
         index++) {
        cwi_standing standing = cwi_task_standing(placement->runs, run, index);
        bool is_free = standing == CWI_WAITS_FOR_GATHERED ||
                       (standing == CWI_IS_QUEUED &&
                        find_queued(placement, run, index, MOST_SEARCHED) != SIZE_MAX);
        skipped = is_free && add_task(band, run, index) ? 0 : skipped + 1;
    }
}

/* Whether the launch would go through its memory piece by piece, even if it were shared out. */
static bool overflows(cwi_placement *placement, const cwi_choice *choice, const cw_device *device)
{
    cwi_work work = {.body = choice->run->body,
                     .task = choice->task,
                     .items = cwi_task_range(choice->task),
                     .lane = device->position};
    size_t largest = 0;
    size_t bytes = cwi_work_bytes(placement->mem, &work, &largest);
    size_t room = 0;
    for (cwi_device_set set = choice->allowed; set; set &= set - 1) {
        const cw_device *other = cwi_mem_device(placement->mem, cwi_lowest_device(set));
        room += 2 * other->speed >= device->speed ? other->info.budget_bytes : 0;
    }
    return bytes > room;
}

/* One by one the launches can use all the devices, each as fast as its kernel or its link goes. */
static bool is_quicker(cwi_placement *placement, const cwi_choice *choice, const cwi_band *band,
                       double bytes)
{
    double separate = 0;
    double launches = 0;
    for (size_t i = 0; i < band->tasks.count; i++) {
        const cwi_task *task = cwi_run_task(choice->run, band->tasks.items[i].task);
        cw_box items = cwi_task_range(task);
        double rate = 0;
        for (cwi_device_set set = choice->allowed & task->devices; set; set &= set - 1) {
            unsigned device = cwi_lowest_device(set);
            cwi_forecast forecast = cwi_forecast_of(placement, choice->run, task, &items, device);
            rate += 1 / CWI_MAX(cwi_forecast_seconds(&forecast), 1e-9);
            launches += device == band->device->position ? forecast.launch.seconds : 0;
        }
        separate += 1 / rate;
    }
    double link = cwi_link_seconds(placement->mem, band->device->position, band->slices[0].data,
                                   (size_t)bytes);
    return CWI_MAX(launches, link) < separate;
}

static unsigned fastest_of(const cwi_placement *placement, cwi_device_set devices)
{
    unsigned best = cwi_lowest_device(devices);
    for (; devices; devices &= devices - 1) {
        unsigned device = cwi_lowest_device(devices);
        if (cwi_mem_device(placement->mem, device)->speed >
            cwi_mem_device(placement->mem, best)->speed) {
            best = device;
        }
    }
    return best;
}

/* A device takes its bands one after the other, so another that is nearly as fast may be better. */
static const cw_device *least_busy_of(const cwi_placement *placement, cwi_device_set devices)
{
    const cw_device *fastest = cwi_mem_device(placement->mem, fastest_of(placement, devices));
    const cw_device *best = fastest;
    for (; devices; devices &= devices - 1) {
        const cw_device *other = cwi_mem_device(placement->mem, cwi_lowest_device(devices));
        double turns = 1 + (double)cwi_lane_bands(placement->parts, other->position);
        double best_turns = 1 + (double)cwi_lane_bands(placement->parts, best->position);
        if (2 * other->speed >= fastest->speed && turns * best->speed < best_turns * other->speed) {
            best = other;
        }
    }
    return best;
}

static void start(cwi_placement *placement, cw_run *run, cwi_band *band)
{
    for (size_t i = 0; i < band->tasks.count; i++) {
        uint32_t task = band->tasks.items[i].task;
        if (i > 0 && cwi_task_standing(placement->runs, run, task) == CWI_IS_QUEUED) {
            cwi_ready_take(placement->ready, find_queued(placement, run, task, SIZE_MAX));
        }
        cwi_task_placed(placement->runs, run, task, 1);
    }
    cwi_start_band(placement->parts, run, band);
}

bool cwi_place_band(cwi_placement *placement, const cwi_choice *choice)
{
    cw_run *run = choice->run;
    const cw_device *device = least_busy_of(placement, choice->allowed);
    if (choice->entry->task < run->band_from || (run->roomy & cwi_device_bit(device->position)) ||
        !overflows(placement, choice, device)) {
        return false;
    }
    cwi_band band = {.body = run->body, .device = device};
    gather(placement, &band, run, choice->entry->task);
    double bytes = cwi_band_close(&band);
    bool pays =
        band.tasks.count > 1 && band.separate_bytes > LEAST_SAVING * bytes &&
        (cwi_device_total(choice->allowed) == 1 || is_quicker(placement, choice, &band, bytes));
    /* Gathering takes long, but the first timings may change the verdict: so try ever more rarely.
     */
    run->band_pause = pays ? 0 : (uint32_t)CWI_MIN(2 * run->band_pause + 1, band.tasks.count);
    run->band_from = run->band_pause < 4 ? 0 : choice->entry->task + run->band_pause / 4;
    for (size_t i = 0; pays && i < band.data_count; i++) {
        band.data[i].is_dead = cwi_run_is_done_with(run, band.data[i].last_access);
    }
    for (size_t i = 0; i < band.tasks.count; i++) {
        cwi_task_scatter(run, band.tasks.items[i].task);
    }
    if (pays) {
        start(placement, run, &band);
    } else {
        cwi_band_clear(&band);
    }
    return pays;
}
