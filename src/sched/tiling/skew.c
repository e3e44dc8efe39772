/* Works out the pieces of a band's tiles. */
#include "sched/tiling/band.h"

cwi_band_data *cwi_band_data_of(cwi_band *band, const cw_data *data)
{
    for (size_t i = 0; i < band->data_count; i++) {
        if (band->slices[i].data == data) {
            return &band->data[i];
        }
    }
    return NULL;
}

static bool may_reach(cwi_band *band, const cwi_member *member, size_t to)
{
    cwi_contact found;
    for (cwi_contact_start(&found, member, 0, to); cwi_contact_next(&found);) {
        const cwi_band_data *data = cwi_band_data_of(band, found.data);
        if (found.past > data->least_written ||
            (found.access->mode != CW_READ && found.past > data->least_read)) {
            return false;
        }
    }
    return true;
}

/* The share of the band after which the tiles get to a small launch, in the longest of its data. */
static double place_of(cwi_band *band, const cwi_member *member)
{
    size_t longest = cwi_band_small_bytes(band);
    double place = 0;
    cwi_contact found;
    for (cwi_contact_start(&found, member, 0, member->range); cwi_contact_next(&found);) {
        const cwi_band_data *data = cwi_band_data_of(band, found.data);
        size_t bytes = (data->past - data->first) * found.data->element_bytes;
        if (bytes > longest) {
            longest = bytes;
            place = (double)(found.first - data->first) / (double)(data->past - data->first);
        }
    }
    return place;
}

size_t cwi_band_advance(cwi_band *band, const cwi_member *member, double share)
{
    size_t range = member->range;
    if (member->to == range) {
        return range;
    }
    size_t granules = (range + member->granule - 1) / member->granule;
    bool is_due = share >= (member->is_small ? place_of(band, member) : 1);
    size_t low = 0;
    size_t high = is_due ? granules : (size_t)(share * (double)granules);
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (may_reach(band, member, CWI_MIN(middle * member->granule, range))) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    size_t to = CWI_MIN(low * member->granule, range);
    cwi_contact found;
    for (cwi_contact_start(&found, member, to, range); cwi_contact_next(&found);) {
        cwi_band_data *data = cwi_band_data_of(band, found.data);
        size_t *least = found.access->mode == CW_READ ? &data->least_read : &data->least_written;
        *least = CWI_MIN(*least, found.first);
    }
    return to;
}

void cwi_band_span(cwi_band *band, const cwi_member *member, size_t from, size_t to)
{
    cwi_contact found;
    for (cwi_contact_start(&found, member, from, to); cwi_contact_next(&found);) {
        cwi_slice *slice = &band->slices[cwi_band_data_of(band, found.data) - band->data];
        slice->first = CWI_MIN(slice->first, found.first);
        slice->past = CWI_MAX(slice->past, found.past);
    }
}

static cwi_region_map *inputs_of(void *band, const cw_data *data)
{
    return &cwi_band_data_of(band, data)->inputs;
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
    for (size_t i = 0; i < band->members.count; i++) {
        cwi_member *member = &band->members.items[i];
        member->from = member->to;
        member->to = cwi_band_advance(band, member, band->step * (double)band->tiles);
        cwi_band_span(band, member, member->from, member->to);
    }
    bool has_memory = true;
    for (size_t i = band->members.count; i-- > 0;) {
        const cwi_member *member = &band->members.items[i];
        has_memory &= cwi_member_find_inputs(member, member->from, member->to, inputs_of, band);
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
