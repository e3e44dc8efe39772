/* Lengthens a band for as long as its tiles fit, as a trial cut through its middle shows. */
#include "sched/tiling/band.h"

#include <math.h>
#include <stdlib.h>

enum {
    TILES_IN_MEMORY = 3, /* one on its way up, one running, and one on its way down */
    LEAST_ITEMS = 1024,  /* of a granule, so that a driver finds good work-groups in any piece */
    LEAST_GRANULES = 256,
    MOST_TILES = 1 << 20
};

/* Bytes. */
typedef struct demand {
    double fixed; /* of the data that every tile needs all of */
    double skew;  /* of a tile with the thinnest pieces */
    double sweep; /* that the tiles go through besides */
} demand;

static size_t granule_of(const cwi_task *task, unsigned axis)
{
    size_t faster = 1;
    for (unsigned other = 0; other < axis; other++) {
        faster *= task->range[other];
    }
    size_t granule = CWI_MAX(task->local[axis], 1);
    while (!task->local[axis] && granule * faster < LEAST_ITEMS &&
           2 * granule * LEAST_GRANULES <= task->range[axis]) {
        granule *= 2;
    }
    return granule;
}

static bool is_fixed(const cwi_band *band, size_t index)
{
    const cwi_slice *slice = &band->slices[index];
    return slice->first <= band->data[index].first && slice->past >= band->data[index].past;
}

static double bytes_between(const cwi_band *band, size_t index, size_t first, size_t past)
{
    const cw_data *data = band->slices[index].data;
    return first >= past || cwi_works_in_place(band->device, data)
               ? 0
               : (double)((past - first) * data->element_bytes);
}

static demand demand_of(const cwi_band *band)
{
    demand total = {0};
    for (size_t i = 0; i < band->data_count; i++) {
        double all = bytes_between(band, i, band->data[i].first, band->data[i].past);
        double thinnest = bytes_between(band, i, band->slices[i].first, band->slices[i].past);
        *(is_fixed(band, i) ? &total.fixed : &total.skew) += thinnest;
        total.sweep += all - thinnest;
    }
    return total;
}

static bool add_data(cwi_band *band, const cwi_task *task)
{
    const cwi_access *accesses = cwi_task_accesses(band->body, task);
    for (uint32_t i = 0; i < task->access_count; i++) {
        const cwi_access *access = &accesses[i];
        const cw_data *own = cwi_access_data(band->body, access);
        cwi_band_data *data = cwi_band_data_of(band, access->use);
        if (cwi_access_slot(band->body, access)->image_rank ||
            (!data && band->data_count == CWI_MOST_BAND_DATA)) {
            return false;
        }
        if (!data) {
            band->slices[band->data_count] = (cwi_slice){own, SIZE_MAX, 0};
            data = &band->data[band->data_count++];
            *data = (cwi_band_data){.use = access->use,
                                    .last_write = CWI_NONE,
                                    .first = SIZE_MAX,
                                    .least_read = SIZE_MAX,
                                    .least_written = SIZE_MAX,
                                    .inputs.whole = &own->whole};
        }
        data->last_access = task->first_access + i;
        data->last_write = access->mode == CW_READ ? data->last_write : data->last_access;
        if (cwi_box_volume(&access->box)) {
            size_t first = cwi_box_first(&access->box, own->whole.extent);
            size_t past = cwi_box_past(&access->box, own->whole.extent);
            data->first = CWI_MIN(data->first, first);
            data->past = CWI_MAX(data->past, past);
            band->separate_bytes += bytes_between(band, (size_t)(data - band->data), first, past);
        }
    }
    return true;
}

/* At most half of a tile's memory goes to its skew. Half of the device's is kept for tiles, unless
 * the first launch leaves less. */
static bool try_member(cwi_band *band, const cwi_band_task *member)
{
    double budget = (double)band->device->info.budget_bytes;
    double most_fixed = band->tasks.count ? fmax(budget / 2, demand_of(band).fixed) : budget;
    if (!add_data(band, &band->body->tasks.items[member->task])) {
        return false;
    }
    size_t to = cwi_band_advance(band, member, 0.5);
    if (to < member->granule) {
        return false;
    }
    cw_box items = cwi_band_items(band, member, to - member->granule, to);
    cwi_band_span(band, member, &items, band->slices);
    demand needed = demand_of(band);
    return needed.fixed <= most_fixed && needed.fixed + 2 * TILES_IN_MEMORY * needed.skew <= budget;
}

bool cwi_band_add(cwi_band *band, uint32_t task, unsigned axis)
{
    const cwi_task *record = &band->body->tasks.items[task];
    cwi_band_task member = {.task = task, .axis = axis, .granule = granule_of(record, axis)};
    if (band->tasks.count == CWI_MOST_BAND_TASKS || !CWI_RESERVE(band->tasks, 1) ||
        !(record->kernel->facts->sliceable & cwi_device_bit(band->device->position))) {
        return false;
    }
    cwi_band before = *band;
    if (!try_member(band, &member)) {
        *band = before;
        return false;
    }
    band->tasks.items[band->tasks.count++] = member;
    return true;
}

double cwi_band_close(cwi_band *band)
{
    const cw_device_info *info = &band->device->info;
    demand needed = demand_of(band);
    double room = ((double)info->budget_bytes - needed.fixed) / TILES_IN_MEMORY;
    room = CWI_MIN(room, (double)info->max_allocation_bytes);
    /* Slices are aligned, and pieces are whole granules. */
    double step = 0.95 * (room - needed.skew) / CWI_MAX(needed.sweep + needed.skew, 1);
    band->step = 1 / CWI_MIN(ceil(1 / CWI_MAX(step, 1.0 / MOST_TILES)), MOST_TILES) * (1 + 1e-9);
    for (size_t i = 0; i < band->data_count; i++) {
        cwi_band_data *data = &band->data[i];
        const cwi_slice *thinnest = &band->slices[i];
        if (!is_fixed(band, i) && data->first < data->past) {
            size_t skew = thinnest->past - CWI_MIN(thinnest->first, thinnest->past);
            size_t length = skew + (size_t)(1.02 * band->step * (double)(data->past - data->first));
            data->length = CWI_MIN(CWI_MAX(length, 1), cwi_box_volume(&thinnest->data->whole));
        }
    }
    return needed.skew + needed.sweep;
}

void cwi_band_clear(cwi_band *band)
{
    for (size_t i = 0; i < band->data_count; i++) {
        cwi_region_map_reset(&band->data[i].inputs, 0);
    }
    free(band->tasks.items);
}
