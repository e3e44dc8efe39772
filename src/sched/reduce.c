/* The private copies of a split reduction, and their combination in range order. */
#include "backend/host.h"
#include "sched/sched.h"

#include <stdlib.h>

/* A share is the work-items that use one set of private copies. It is one part, unless that is cut
 * further, which is never done to a sum of floats. */
typedef struct cwi_reduction {
    size_t references;
    cw_run *run;
    uint32_t task;
    size_t width; /* the task's accesses */
    size_t shares;
    size_t combined;
    size_t *unplanned;  /* parts, for each share */
    cw_data **privates; /* for each share and access; NULL where that is no reduction */
} cwi_reduction;

static void drop_private(cwi_core *core, cw_data **copy)
{
    if (*copy && (*copy)->state) {
        cwi_state_destroy(&core->mem, (*copy)->state);
    }
    free(*copy);
    *copy = NULL;
}

void cwi_reduction_release(cwi_core *core, cwi_reduction *reduction)
{
    if (--reduction->references > 0) {
        return;
    }
    for (size_t i = 0; reduction->privates && i < reduction->shares * reduction->width; i++) {
        drop_private(core, &reduction->privates[i]);
    }
    free((void *)reduction->privates);
    free(reduction->unplanned);
    free(reduction);
}

static bool make_private(cwi_core *core, const cw_data *data, cw_mode operation, cw_data **copy)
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
    (*copy)->state = cwi_state_create(&core->mem, *copy);
    if (!(*copy)->state) {
        return false;
    }
    uint64_t identity[4];
    for (size_t channel = 0; channel < data->channels; channel++) {
        cwi_reduce_identity(data->type, operation,
                            (char *)identity + channel * cw_type_bytes(data->type));
    }
    cwi_state_fill(&core->mem, (*copy)->state, identity);
    return true;
}

cwi_reduction *cwi_reduction_create(cwi_core *core, cw_run *run, uint32_t task, size_t shares)
{
    const cwi_task *record = cwi_run_task(run, task);
    const cwi_access *accesses = cwi_task_accesses(run->body, record);
    cwi_reduction *reduction = cwi_alloc(1, sizeof *reduction);
    if (!cwi_stream_got(&core->mem.stream, reduction)) {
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
            complete = make_private(core, data, access->mode, &reduction->privates[i]);
            run->tasks[task].parts++;
            run->tasks[task].distant++;
        }
    }
    if (!cwi_stream_got(&core->mem.stream, complete)) {
        cwi_reduction_release(core, reduction);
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

static void combine(cwi_core *core, const cwi_reduction *reduction, const cwi_purpose *purpose,
                    size_t access_index, const cw_data *copy)
{
    const cwi_access *access = &cwi_task_accesses(purpose->body, purpose->task)[access_index];
    cwi_part *part = cwi_part_create(core, reduction->run, reduction->task, CWI_HOST, copy->whole);
    if (!part) {
        return;
    }
    part->kind = CWI_COMBINATION;
    cwi_node *node = cwi_plan_combine(&core->mem, purpose, access, copy);
    if (node) {
        cwi_part_commit(core, part, node);
    } else {
        cwi_part_lacks(core, part, access);
        cwi_part_destroy(core, part);
    }
}

void cwi_reduction_part_planned(cwi_core *core, cwi_part *part)
{
    cwi_reduction *reduction = part->reduction;
    cw_run *run = reduction->run;
    const cwi_purpose purpose = {&run->owner, run->body, cwi_run_task(run, part->task), false};
    reduction->unplanned[part->share]--;
    for (; reduction->combined < reduction->shares && !reduction->unplanned[reduction->combined];
         reduction->combined++) {
        cw_data **copies = &reduction->privates[reduction->combined * reduction->width];
        for (size_t i = 0; i < reduction->width; i++) {
            if (copies[i] && !run->stopped) {
                combine(core, reduction, &purpose, i, copies[i]);
                drop_private(core, &copies[i]);
            }
        }
    }
}
