/* Works out the pieces of a band's tiles. */
#include "sched/tiling/band.h"

/* The boxes that some items touch through one access. */
typedef struct touch {
    const cwi_access *access;
    cwi_band_data *data;
    size_t first, past;
    size_t count;
    cw_box boxes[CWI_MAX_BOXES];
} touch;

cwi_band_data *cwi_band_data_of(cwi_band *band, uint32_t use)
{
    for (size_t i = 0; i < band->data_count; i++) {
        if (band->data[i].use == use) {
            return &band->data[i];
        }
    }
    return NULL;
}

static const cwi_task *task_of(const cwi_band *band, const cwi_band_task *member)
{
    return &band->body->tasks.items[member->task];
}

cw_box cwi_band_items(const cwi_band *band, const cwi_band_task *member, size_t from, size_t to)
{
    cw_box items = cwi_task_range(task_of(band, member));
    items.origin[member->axis] = from;
    items.extent[member->axis] = to - from;
    return items;
}

/* Finds the next access, from `*index` on, through which the items touch something. */
static bool next_touch(cwi_band *band, const cwi_band_task *member, const cw_box *items,
                       size_t *index, touch *found)
{
    const cwi_task *task = task_of(band, member);
    while (*index < task->access_count && items->extent[member->axis]) {
        found->access = &cwi_task_accesses(band->body, task)[(*index)++];
        found->count = cwi_access_boxes(band->body, found->access, items, found->boxes);
        if (found->count) {
            const size_t *size = cwi_access_data(band->body, found->access)->whole.extent;
            found->data = cwi_band_data_of(band, found->access->use);
            found->first = cwi_box_first(&found->boxes[0], size);
            found->past = cwi_box_past(&found->boxes[found->count - 1], size);
            return true;
        }
    }
    return false;
}

static bool may_reach(cwi_band *band, const cwi_band_task *member, size_t to)
{
    cw_box items = cwi_band_items(band, member, 0, to);
    touch found;
    for (size_t index = 0; next_touch(band, member, &items, &index, &found);) {
        if (found.past > found.data->least_written ||
            (found.access->mode != CW_READ && found.past > found.data->least_read)) {
            return false;
        }
    }
    return true;
}

size_t cwi_band_advance(cwi_band *band, const cwi_band_task *member, double share)
{
    size_t range = task_of(band, member)->range[member->axis];
    size_t granules = (range + member->granule - 1) / member->granule;
    size_t low = 0;
    size_t high = share >= 1 ? granules : (size_t)(share * (double)granules);
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (may_reach(band, member, CWI_MIN(middle * member->granule, range))) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    size_t to = CWI_MIN(low * member->granule, range);
    cw_box rest = cwi_band_items(band, member, to, range);
    touch found;
    for (size_t index = 0; next_touch(band, member, &rest, &index, &found);) {
        size_t *least =
            found.access->mode == CW_READ ? &found.data->least_read : &found.data->least_written;
        *least = CWI_MIN(*least, found.first);
    }
    return to;
}

void cwi_band_span(cwi_band *band, const cwi_band_task *member, const cw_box *items,
                   cwi_slice *slices)
{
    touch found;
    for (size_t index = 0; next_touch(band, member, items, &index, &found);) {
        cwi_slice *slice = &slices[found.data - band->data];
        slice->first = CWI_MIN(slice->first, found.first);
        slice->past = CWI_MAX(slice->past, found.past);
    }
}

/* Going backwards, a write hides what later pieces read. */
static bool find_inputs(cwi_band *band, const cwi_band_task *member)
{
    cw_box items = cwi_band_items(band, member, member->from, member->to);
    bool has_memory = true;
    touch found;
    for (int reads = 0; reads <= 1; reads++) {
        for (size_t index = 0; next_touch(band, member, &items, &index, &found);) {
            for (size_t i = 0; i < found.count && (found.access->mode != CW_WRITE) == reads; i++) {
                has_memory &=
                    cwi_region_map_set(&found.data->inputs, &found.boxes[i], (uint64_t)reads);
            }
        }
    }
    return has_memory;
}

/* Slices of one length can take each other's blocks. */
static void pad_slice(const cwi_band_data *data, cwi_slice *slice)
{
    size_t volume = cwi_box_volume(&slice->data->whole);
    if (data->length == 0 || slice->first >= slice->past) {
        slice->first = slice->past = 0;
        return;
    }
    slice->first = cwi_slice_start(slice->data, CWI_MIN(slice->first, volume - data->length));
    slice->past = CWI_MAX(slice->past, slice->first + data->length);
}

bool cwi_band_next_tile(cwi_band *band)
{
    for (size_t i = 0; i < band->data_count; i++) {
        cwi_band_data *data = &band->data[i];
        data->behind = band->tiles ? CWI_MIN(data->least_read, data->least_written) : 0;
        data->least_read = data->least_written = SIZE_MAX;
        band->slices[i].first = SIZE_MAX;
        band->slices[i].past = 0;
        cwi_region_map_reset(&data->inputs, 0);
    }
    band->tiles++;
    for (size_t i = 0; i < band->tasks.count; i++) {
        cwi_band_task *member = &band->tasks.items[i];
        member->from = member->to;
        member->to = cwi_band_advance(band, member, band->step * (double)band->tiles);
        cw_box items = cwi_band_items(band, member, member->from, member->to);
        cwi_band_span(band, member, &items, band->slices);
    }
    bool has_memory = true;
    for (size_t i = band->tasks.count; i-- > 0;) {
        has_memory &= find_inputs(band, &band->tasks.items[i]);
    }
    for (size_t i = 0; i < band->data_count; i++) {
        pad_slice(&band->data[i], &band->slices[i]);
    }
    return has_memory;
}

bool cwi_band_is_at_end(const cwi_band *band)
{
    return band->step * (double)band->tiles >= 1;
}
