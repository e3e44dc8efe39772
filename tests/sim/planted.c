/* Imitates mistakes of a core, by misleading it or by changing its commands on their way out. */
#include "sim/world.h"

static void misdeclare(plan_task *task, planted_bug bug)
{
    if (bug == BUG_DROPPED_EDGE) {
        task->after = task->before = 0;
    }
    for (size_t i = 0; i < task->access_count; i++) {
        plan_access *access = &task->accesses[i];
        if (bug == BUG_FORGOTTEN_HALO) {
            access->region = cw_widen(access->region, 0);
        } else if (bug == BUG_UPDATE_AS_WRITE && access->mode == CW_UPDATE &&
                   access->region.axes[0].follows != access->region.axes[1].follows) {
            access->mode = CW_WRITE;
        }
    }
}

void plant_in_plan(world *w)
{
    w->declared = &w->plan;
    if (w->setup->bug != BUG_NONE) {
        plan *declared = memcpy(world_alloc(w, 1, sizeof *declared), &w->plan, sizeof *declared);
        for (size_t task = 0; task < declared->task_count; task++) {
            misdeclare(&declared->tasks[task], w->setup->bug);
        }
        w->declared = declared;
    }
}

void plant_in_machine(const world *w, cwi_sim_device *devices)
{
    for (unsigned i = 0; w->setup->bug == BUG_IGNORED_BUDGET && i < w->device_count; i++) {
        devices[i].memory_bytes = devices[i].budget_bytes = 2 * devices[i].budget_bytes;
    }
}

void plant_in_command(world *w, cwi_command *command)
{
    if (w->setup->bug == BUG_DROPPED_WAIT) {
        command->after_mask = 0;
    }
}

/* Each of these is done once in a simulation, to the first command that it suits. */
bool plant_skips(world *w, const cwi_command *command)
{
    static const cwi_command_kind victims[] = {
        [BUG_SKIPPED_COPY] = CWI_COPY,
        [BUG_SKIPPED_COMBINE] = CWI_COMBINE,
        [BUG_REPEATED_LAUNCH] = CWI_LAUNCH,
        [BUG_SKIPPED_FREE] = CWI_FREE,
    };
    planted_bug bug = w->setup->bug;
    if (w->has_planted || victims[bug] == CWI_ALLOCATE || command->kind != victims[bug] ||
        (bug == BUG_SKIPPED_FREE && command->buffer->memory == CWI_HOST)) {
        return false;
    }
    w->has_planted = true;
    if (bug == BUG_REPEATED_LAUNCH) {
        kernel_body(command, w);
    } else if (bug == BUG_SKIPPED_FREE) {
        w->leaked = cwi_sim_bytes(command->buffer);
    }
    return bug != BUG_REPEATED_LAUNCH;
}
