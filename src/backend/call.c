/* Runs the function of a host task or library task, and answers its questions. */
#include "backend/host.h"

#include <clweave/opencl.h>

static _Thread_local bool in_task_function;

bool cwi_in_task_function(void)
{
    return in_task_function;
}

void cwi_call_invoke(cw_call *call)
{
    cwi_command *command = call->command;
    in_task_function = true;
    int result = command->launch.function(call, command->launch.user);
    in_task_function = false;
    if (result != 0) {
        cwi_fail(&command->outcome, CW_ERROR_TASK, "its function returned %d", result);
    }
    if (command->outcome.status != CW_OK && command->halted) {
        atomic_store(command->halted, true);
    }
}

static const cwi_launch_arg *argument(const cw_call *call, size_t position, cw_arg_kind kind)
{
    if (!call || position >= call->command->launch.arg_count) {
        return NULL;
    }
    const cwi_launch_arg *arg = &call->command->launch.args[position];
    return arg->kind == kind ? arg : NULL;
}

/* Bytes from the start of the argument's buffer to its box. */
static size_t box_offset(const cwi_launch_arg *arg)
{
    const size_t *origin = arg->box->origin;
    size_t first = origin[0] + arg->size[0] * (origin[1] + arg->size[1] * origin[2]);
    return first * arg->bytes - (size_t)arg->shift;
}

cw_view cw_call_view(const cw_call *call, size_t position)
{
    const cwi_launch_arg *arg = argument(call, position, CW_ARG_DATA);
    if (!arg || call->command->kind != CWI_CALL) {
        return (cw_view){0};
    }
    return (cw_view){
        .pointer = arg->buffer ? (char *)arg->buffer->host + box_offset(arg) : NULL,
        .box = *arg->box,
        .row_pitch = arg->size[0],
        .slice_pitch = arg->size[0] * arg->size[1],
    };
}

cw_buffer_view cw_call_buffer(const cw_call *call, size_t position)
{
    const cwi_launch_arg *arg = argument(call, position, CW_ARG_DATA);
    if (!arg || !call->memories) {
        return (cw_buffer_view){0};
    }
    return (cw_buffer_view){
        .memory = call->memories[position],
        .offset = arg->buffer ? box_offset(arg) / arg->bytes : 0,
        .box = *arg->box,
        .row_pitch = arg->size[0],
        .slice_pitch = arg->size[0] * arg->size[1],
    };
}

const void *cw_call_value(const cw_call *call, size_t position)
{
    const cwi_launch_arg *arg = argument(call, position, CW_ARG_VALUE);
    return arg ? arg->value : NULL;
}

bool cw_call_cancelled(const cw_call *call)
{
    bool halted = call && call->command->halted && atomic_load(call->command->halted);
    /* A function that has been told may stop early, so its outputs no longer count. */
    if (halted && call->command->outcome.status == CW_OK) {
        call->command->outcome.status = CW_CANCELLED;
    }
    return halted;
}

int cw_call_fail(cw_call *call, const char *reason)
{
    if (call) {
        cwi_fail(&call->command->outcome, CW_ERROR_TASK, "%s", reason ? reason : "it failed");
    }
    return 1;
}

cl_command_queue cw_call_queue(const cw_call *call)
{
    return call ? call->queue : NULL;
}

cw_device *cw_call_device(const cw_call *call)
{
    return call ? call->device : NULL;
}
