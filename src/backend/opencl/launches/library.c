/* Calls the functions of library tasks. */
#include "backend/opencl/launches/launch.h"

#include "backend/opencl/transfers/memory.h"

/* Libraries such as CLBlast keep state for the whole process, and set it up without a lock. */
static void call_in_turn(cw_call *call)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    cwi_call_invoke(call);
    pthread_mutex_unlock(&turn);
}

/* Barriers around the function's work carry the waits and the events. */
void cwi_cl_enqueue_library(cwi_cl_enqueue *enqueue, cwi_command *command)
{
    cwi_cl_device *device = enqueue->device;
    const cwi_launch *launch = &command->launch;
    void **memories = cwi_alloc(launch->arg_count, sizeof *memories);
    cl_int code = memories ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < launch->arg_count && code == CL_SUCCESS; i++) {
        cl_mem memory = NULL;
        if (launch->args[i].kind == CW_ARG_DATA) {
            code = cwi_cl_memory_of(device, launch->args[i].buffer, &memory);
        }
        memories[i] = memory;
    }
    if (code == CL_SUCCESS && (enqueue->wait_count || command->timed)) {
        code = cwi_cl_enqueue_barrier(enqueue);
    }
    if (code == CL_SUCCESS) {
        call_in_turn(&(cw_call){command, enqueue->queue, memories, device->facts});
        code = enqueue->wants_events ? cwi_cl_enqueue_barrier(enqueue) : CL_SUCCESS;
    }
    if (code != CL_SUCCESS) {
        cwi_cl_fail(&command->outcome, code,
                    cwi_phrase_of("'%s' refused the task", device->name.text).text);
    }
    free((void *)memories);
}
