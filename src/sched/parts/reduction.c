/* The private copies of a split reduction. */
#include "backend/host.h"
#include "sched/parts/internal.h"

#include <stdlib.h>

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

static bool make_private(cwi_parts *parts, const cw_data *data, cw_mode operation, cw_data **copy)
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
    };
    if (!cwi_mem_add_data(parts->mem, *copy)) {
        return false;
    }
    uint64_t identity[4];
    for (size_t channel = 0; channel < data->channels; channel++) {
        cwi_reduce_identity(data->type, operation,
                            (char *)identity + channel * cw_type_bytes(data->type));
    }
    cwi_state_fill(parts->mem, cwi_state_of(parts->mem, *copy), identity);
    return true;
}

cwi_reduction *cwi_reduction_create(cwi_parts *parts, cw_run *run, uint32_t task, size_t shares)
{
    const cwi_task *record = cwi_run_task(run, task);
    const cwi_access *accesses = cwi_task_accesses(run->body, record);
    cwi_reduction *reduction = cwi_alloc(1, sizeof *reduction);
    if (!cwi_stream_got(parts->stream, reduction)) {
        return NULL;
    }
    *reduction = (cwi_reduction){
        .references = 1,
        .run = run,
        .task = task,
        .width = record->access_count,
        .shares = shares,
        .unplanned = cwi_alloc(shares, sizeof *reduction->unplanned),
        .privates = cwi_alloc(shares * record->access_count, sizeof *reduction->privates),
    };
    bool complete = reduction->unplanned && reduction->privates;
    for (size_t i = 0; complete && i < shares * reduction->width; i++) {
        const cwi_access *access = &accesses[i % reduction->width];
        const cw_data *data = cwi_access_data(run->body, access);
        if (cwi_mode_reduces(access->mode) && data->bytes) {
            complete = make_private(parts, data, access->mode, &reduction->privates[i]);
            cwi_task_add_part(run, task);
        }
    }
    if (!cwi_stream_got(parts->stream, complete)) {
        cwi_reduction_release(parts, reduction);
        return NULL;
    }
    return reduction;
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
