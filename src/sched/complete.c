/* Takes a command that has retired: learns from it, and tells its task, run or device. */
#include "sched/complete.h"

void cwi_recall_links(cwi_core *core, unsigned device)
{
    cwi_memory *memory = &core->mem.memories[device];
    for (int borrowed = 0; borrowed < 2; borrowed++) {
        double rate = cwi_link_rate(&core->costs, memory->device, borrowed);
        memory->link_rates[borrowed] = rate > 0 ? rate : memory->link_rates[borrowed];
    }
}

static void learn_link(cwi_core *core, const cwi_command *command)
{
    const cwi_transfer *copy = &command->transfer;
    double bytes =
        (double)(copy->extent[0] * copy->extent[1] * copy->extent[2] * copy->element_bytes);
    if (copy->from.buffer->memory == copy->to.buffer->memory || bytes < CWI_LEAST_TIMED_BYTES ||
        copy->from.buffer->in_file || copy->to.buffer->in_file) {
        return;
    }
    bool borrowed = copy->from.buffer->borrowed || copy->to.buffer->borrowed;
    cwi_link_learn(&core->costs, cwi_mem_device(&core->mem, command->lane), borrowed, bytes,
                   command->end - command->start, core->stream.now);
    cwi_recall_links(core, command->lane);
}

static void retire_device(cwi_core *core, unsigned device, const cwi_error *cause)
{
    cwi_lane_lose(core->parts, device, cause);
    core->unannounced |= cwi_device_bit(device);
    core->must_reconsider = true;
    cwi_mem_lose_device(&core->mem, device, cwi_device_loss(core->parts, device));
}

/* No task waits for an eviction, so a run would go on computing results that have nowhere to go. */
static void fail_writer(cwi_core *core, const cwi_node *allocation)
{
    const cw_data *data = cwi_allocated_for(allocation);
    cw_run *writer = data ? cwi_runs_writer(core->runs, data) : NULL;
    if (writer) {
        const cwi_error *cause = &allocation->command.outcome;
        cwi_run_fail(core->runs, writer, 0, cause->status,
                     "what the run writes to \"%s\" cannot be kept: %s; %s", data->name,
                     cwi_error_text(cause),
                     data->in_file ? "choose another spill folder"
                                   : "use smaller arrays, or set a host limit");
    }
}

void cwi_complete(cwi_core *core, cwi_node *node)
{
    const cwi_command *command = &node->command;
    cw_status status = command->outcome.status;
    bool reports_loss = (status == CW_ERROR_DEVICE_LOST || status == CW_ERROR_DEVICE_FAULT) &&
                        node->sent && command->lane != CWI_HOST && node->cause.status == CW_OK;
    if (reports_loss && (cwi_alive_devices(core->parts) & cwi_device_bit(command->lane))) {
        retire_device(core, command->lane, &command->outcome);
    }
    if (command->kind == CWI_COPY && status == CW_OK && command->end > command->start) {
        learn_link(core, command);
    }
    if (command->kind == CWI_ALLOCATE && command->lane == CWI_HOST && status != CW_OK) {
        fail_writer(core, node);
    }
    if (!cwi_runs_user_code(command->kind) || node->traced) {
        cwi_mem_retired(&core->mem, node);
    }
    if (command->kind == CWI_ALLOCATE) {
        cwi_lane_review(core->parts, command->lane);
    }
    if (node->listener && cwi_part_retired(core->parts, node)) {
        core->must_reconsider |= core->mem.device_count > 1;
    }
    if (node->owner) {
        cwi_run_command_retired(core->runs, node->owner);
    }
    cwi_node_recycle(&core->stream, node);
}
