/* Places a launch that does not fit together with those after it, where that saves copies. */
#include "sched/placement/internal.h"

static const double LEAST_SAVING = 1.25;

/* A band lingers for this share of the time that its data takes over the link, within bounds. */
static const double LINGERING_SHARE = 0.01;
static const double SHORTEST_LINGERING = 100e-6;
static const double LONGEST_LINGERING = 1e-3;

static bool take(void *context, cw_run *run, uint32_t index)
{
    cwi_band *band = context;
    const cwi_task *task = cwi_run_task(run, index);
    cw_box items = cwi_task_range(task);
    unsigned axis = 0;
    bool may_be_cut =
        task->split == CW_SPLIT_AUTO && cwi_cut_axis(run->body, task, &items, 2, &axis);
    return (task->split == CW_SPLIT_AUTO || task->split == CW_SPLIT_OFF) &&
           (task->devices & cwi_device_bit(band->device->position)) &&
           cwi_band_add(band, cwi_member_of(run, run->body, index, axis), may_be_cut);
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
    for (size_t i = 0; i < band->members.count; i++) {
        const cwi_member *member = &band->members.items[i];
        const cwi_task *task = cwi_member_task(member);
        cw_box items = cwi_task_range(task);
        double rate = 0;
        for (cwi_device_set set = choice->allowed & task->devices; set; set &= set - 1) {
            unsigned device = cwi_lowest_device(set);
            cwi_forecast forecast = cwi_forecast_of(placement, member->run, task, &items, device);
            rate += 1 / CWI_MAX(cwi_forecast_seconds(&forecast), 1e-9);
            launches += device == band->device->position ? forecast.launch.seconds : 0;
        }
        separate += 1 / rate;
    }
    double link = cwi_link_seconds(placement->mem, band->device->position, band->slices[0].data,
                                   (size_t)bytes);
    return CWI_MAX(launches, link) < separate;
}

/* A device takes its bands one after the other, so another that is nearly as fast may be better. */
static const cw_device *least_busy_of(const cwi_placement *placement, cwi_device_set devices)
{
    const cw_device *fastest = cwi_fastest_device(placement->stream->backend, devices);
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

/* The first of many runs comes alone, so a band waits a moment for more, while they keep coming. A
 * task that is left ready meanwhile would be placed without the others. */
static bool should_linger(cwi_placement *placement, cw_run *run, const cwi_members *members)
{
    const cw_run *last = members->items[members->count - 1].run;
    if (run->lingered_for == last->owner.id || !cwi_host_has_room(placement->parts) ||
        cwi_window_has_queued(placement, members)) {
        return false;
    }
    run->lingered_for = last->owner.id;
    return true;
}

static void linger(cwi_placement *placement, const cwi_entry *entry, const cw_device *device)
{
    const cwi_body *body = entry->run->body;
    double pass =
        cwi_link_seconds(placement->mem, device->position, body->uses.items->data, body->footprint);
    double seconds = CWI_MAX(LINGERING_SHARE * pass, SHORTEST_LINGERING);
    cwi_linger(placement->parts, entry->run, entry->task, CWI_MIN(seconds, LONGEST_LINGERING));
}

static bool pays(cwi_placement *placement, const cwi_choice *choice, cwi_band *band)
{
    cw_run *run = choice->run;
    double bytes = cwi_band_close(band);
    bool does_pay =
        band->members.count > 1 && band->separate_bytes > LEAST_SAVING * bytes &&
        (cwi_device_total(choice->allowed) == 1 || is_quicker(placement, choice, band, bytes));
    /* Gathering takes long, but the first timings may change the verdict: so try ever more rarely.
     */
    run->band_pause =
        does_pay ? 0 : (uint32_t)CWI_MIN(2 * run->band_pause + 1, band->members.count);
    run->band_from = run->band_pause < 4 ? 0 : choice->entry->task + run->band_pause / 4;
    return does_pay;
}

bool cwi_place_band(cwi_placement *placement, const cwi_choice *choice)
{
    cw_run *run = choice->run;
    const cw_device *device = least_busy_of(placement, choice->allowed);
    if (choice->entry->task < run->band_from || (run->roomy & cwi_device_bit(device->position)) ||
        !overflows(placement, choice, device)) {
        return false;
    }
    cwi_band band = {.device = device};
    bool lingers = cwi_window_gather(placement, choice->entry, &(cwi_window_taker){take, &band}) &&
                   should_linger(placement, run, &band.members);
    bool starts = !lingers && pays(placement, choice, &band);
    for (size_t i = 0; starts && i < band.data_count; i++) {
        cwi_band_data *data = &band.data[i];
        data->is_dead =
            cwi_run_is_done_with(band.members.items[data->last_user].run, data->last_access);
    }
    cwi_window_scatter(&band.members);
    if (starts) {
        cwi_window_place(placement, &band.members, 1);
        cwi_start_band(placement->parts, &band);
        return true;
    }
    cwi_band_clear(&band);
    if (lingers) {
        linger(placement, choice->entry, device);
    }
    return lingers;
}
