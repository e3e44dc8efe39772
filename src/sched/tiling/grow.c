/* Lengthens a band for as long as its tiles fit, as a trial cut through its middle shows. */
#include "sched/tiling/band.h"

#include <math.h>
#include <stdlib.h>

enum {
    TILES_IN_MEMORY = 3, /* one on its way up, one running, and one on its way down */
    MOST_TILES = 1 << 20
};

/* Bytes. */
typedef struct demand {
    double fixed; /* of the data that every tile needs all of */
    double skew;  /* of a tile with the thinnest pieces */
    double sweep; /* that the tiles go through besides */
} demand;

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

static bool add_data(cwi_band *band, const cwi_member *member)
{
    const cwi_task *task = cwi_member_task(member);
    const cwi_access *accesses = cwi_task_accesses(member->body, task);
    for (uint32_t i = 0; i < task->access_count; i++) {
        const cwi_access *access = &accesses[i];
        const cw_data *own = cwi_access_data(member->body, access);
        cwi_band_data *data = cwi_band_data_of(band, own);
        if (cwi_access_slot(member->body, access)->image_rank ||
            (!data && band->data_count == CWI_MOST_BAND_DATA)) {
            return false;
        }
        if (!data) {
            band->slices[band->data_count] = (cwi_slice){own, SIZE_MAX, 0};
            data = &band->data[band->data_count++];
            *data = (cwi_band_data){.last_writer = SIZE_MAX,
                                    .first = SIZE_MAX,
                                    .least_read = SIZE_MAX,
                                    .least_written = SIZE_MAX,
                                    .inputs.whole = &own->whole};
        }
        data->last_user = band->members.count;
        data->last_access = task->first_access + i;
        data->last_writer = access->mode == CW_READ ? data->last_writer : data->last_user;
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

/* A small launch lies within some tile, so only data that is small itself takes more room. */
static void span_small(cwi_band *band, const cwi_member *member)
{
    cwi_contact found;
    for (cwi_contact_start(&found, member, 0, member->range); cwi_contact_next(&found);) {
        const cwi_band_data *data = cwi_band_data_of(band, found.data);
        cwi_slice *slice = &band->slices[data - band->data];
        if (found.data->bytes <= cwi_band_small_bytes(band)) {
            slice->first = data->first;
            slice->past = data->past;
        }
    }
}

/* At most half of a tile's memory goes to its skew. Half of the device's is kept for tiles, unless
 * the first launch leaves less. */
static bool try_member(cwi_band *band, const cwi_member *member)
{
    double budget = (double)band->device->info.budget_bytes;
    double most_fixed = band->members.count ? fmax(budget / 2, demand_of(band).fixed) : budget;
    if (!add_data(band, member)) {
        return false;
    }
    size_t to = cwi_band_advance(band, member, 0.5);
    if (member->is_small) {
        span_small(band, member);
    } else if (to >= member->granule) {
        cwi_band_span(band, member, to - member->granule, to);
    } else {
        return false;
    }
    demand needed = demand_of(band);
    return needed.fixed <= most_fixed && needed.fixed + 2 * TILES_IN_MEMORY * needed.skew <= budget;
}

static bool is_small(const cwi_band *band, const cwi_member *member)
{
    size_t bytes = 0;
    cwi_contact found;
    for (cwi_contact_start(&found, member, 0, member->range); cwi_contact_next(&found);) {
        bytes += (found.past - found.first) * found.data->element_bytes;
    }
    return bytes <= cwi_band_small_bytes(band);
}

bool cwi_band_add(cwi_band *band, cwi_member member, bool may_be_cut)
{
    cwi_device_set sliceable = cwi_member_task(&member)->kernel->facts->sliceable;
    member.is_small = is_small(band, &member);
    member.granule = member.is_small ? member.range : member.granule;
    if (band->members.count == CWI_MOST_BAND_TASKS || !(may_be_cut || member.is_small) ||
        !(sliceable & cwi_device_bit(band->device->position)) || !CWI_RESERVE(band->members, 1)) {
        return false;
    }
    cwi_band before = *band;
    if (!try_member(band, &member)) {
        *band = before;
        return false;
    }
    band->members.items[band->members.count++] = member;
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
    free(band->members.items);
}
