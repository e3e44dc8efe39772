/* The private copies of a split sum.
 *
 * A minimum or maximum gets none. Only the kernel knows how it orders NaNs, zeros or bits, so its
 * parts take turns on the data itself. */
#include "backend/host.h"
#include "sched/parts/internal.h"

#include <stdlib.h>

/* One runs while the one before it is combined. */
enum { SHARES_A_DEVICE = 2 };

void cwi_private_drop(cwi_parts *parts, cw_data **copy)
{
    if (*copy && (*copy)->id) {
        cwi_mem_remove_data(parts->mem, *copy);
    }
    free(*copy);
    *copy = NULL;
}

void cwi_reduction_release(cwi_parts *parts, cwi_reduction *reduction)
{
    if (--reduction->references > 0) {
        return;
    }
    for (size_t i = 0; reduction->privates && i < reduction->shares * reduction->width; i++) {
        cwi_private_drop(parts, &reduction->privates[i]);
    }
    free((void *)reduction->privates);
    free(reduction->unplanned);
    free(reduction);
}

static bool make_private(cwi_parts *parts, const cw_data *data, cw_data **copy)
{
    *copy = cwi_alloc(1, sizeof **copy);
    if (!*copy) {
        return false;
    }
    **copy = (cw_data){
        .name = data->name,
        .type = data->type,
        .channels = data->channels,
        .element_bytes = data->element_bytes,
        .bytes = data->bytes,
        .whole = data->whole,
        .in_file = data->in_file,
    };
    if (!cwi_mem_add_data(parts->mem, *copy)) {
        return false;
    }
    uint64_t identity[4];
    for (size_t channel = 0; channel < data->channels; channel++) {
        cwi_reduce_identity(data->type, CW_REDUCE_SUM,
                            (char *)identity + channel * cw_type_bytes(data->type));
    }
    cwi_state_fill(parts->mem, cwi_state_of(parts->mem, *copy), identity);
    return true;
}

cwi_reduction *cwi_reduction_create(cwi_parts *parts, cw_run *run, uint32_t task, size_t count)
{
    const cwi_task *record = cwi_run_task(run, task);
    cwi_reduction *reduction = cwi_alloc(1, sizeof *reduction);
    if (!cwi_stream_got(parts->stream, reduction)) {
        return NULL;
    }
    bool in_order = cwi_task_sums_floats(run->body, record);
    size_t shares = in_order ? count : parts->mem->device_count;
    *reduction = (cwi_reduction){
        .references = 1,
        .run = run,
        .task = task,
        .width = record->access_count,
        .in_order = in_order,
        .shares = shares,
        .unplanned = cwi_alloc(shares, sizeof *reduction->unplanned),
        .privates = cwi_alloc(shares * record->access_count, sizeof *reduction->privates),
    };
    if (!cwi_stream_got(parts->stream, reduction->unplanned && reduction->privates)) {
        cwi_reduction_release(parts, reduction);
        return NULL;
    }
    return reduction;
}

/* Each copy that is made is owed a combination, which is a part of the task. */
static void open_share(cwi_parts *parts, cwi_reduction *reduction, size_t share)
{
    cw_run *run = reduction->run;
    const cwi_access *accesses = cwi_task_accesses(run->body, cwi_run_task(run, reduction->task));
    bool has_copies = false;
    for (size_t i = 0; i < reduction->width; i++) {
        const cw_data *data = cwi_access_data(run->body, &accesses[i]);
        if (accesses[i].mode == CW_REDUCE_SUM && data->bytes) {
            cw_data **copy = &reduction->privates[share * reduction->width + i];
            cwi_stream_got(parts->stream, make_private(parts, data, copy));
            cwi_task_add_part(run, reduction->task);
            has_copies = true;
        }
    }
    reduction->open_shares += has_copies;
}

void cwi_reduction_add(cwi_parts *parts, cwi_reduction *reduction, cwi_part *part)
{
    cwi_reduction_join(reduction, part, reduction->in_order ? part->index : part->lane);
    if (reduction->open_shares >= (size_t)SHARES_A_DEVICE * parts->mem->device_count) {
        cwi_list_append(&reduction->waiting, &part->link);
        return;
    }
    if (reduction->unplanned[part->share] == 1) {
        open_share(parts, reduction, part->share);
    }
    cwi_lane_add_pending(parts, part, NULL);
}

void cwi_reduction_advance(cwi_parts *parts, cwi_reduction *reduction)
{
    reduction->open_shares--;
    if (reduction->waiting.first && !reduction->run->stopped) {
        cwi_part *part = CWI_MEMBER(cwi_list_take(&reduction->waiting), cwi_part, link);
        open_share(parts, reduction, part->share);
        cwi_lane_add_pending(parts, part, NULL);
    }
}

void cwi_reduction_join(cwi_reduction *reduction, cwi_part *part, size_t share)
{
    part->reduction = reduction;
    part->share = share;
    reduction->references++;
    reduction->unplanned[share]++;
}

cw_data *const *cwi_reduction_privates(const cwi_part *part)
{
    return &part->reduction->privates[part->share * part->reduction->width];
}
