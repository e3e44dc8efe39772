/* What the threads that use a device share: its side queue, its samplers and its loss. */
#include "backend/opencl/devices/device.h"

#include <uv.h>

static const double LONGEST_RELEASE_SECONDS = 0.5;

enum { IDENTITIES = 1024 };

/* The driver's counts are those of the whole process, so this cannot belong to a runtime. */
static atomic_bool taken[IDENTITIES];

unsigned cwi_cl_take_identity(void)
{
    unsigned identity = 1;
    while (identity < IDENTITIES - 1 && atomic_exchange(&taken[identity], true)) {
        identity++;
    }
    return identity;
}

typedef struct device_job {
    void (*work)(cwi_cl_device *device, void *argument);
    cwi_cl_device *device;
    void *argument;
    uv_thread_t thread;
} device_job;

static void run_device_job(void *argument)
{
    device_job *own = argument;
    cwi_cl_enter(&own->device->quirks);
    own->work(own->device, own->argument);
    cwi_cl_leave(&own->device->quirks);
}

void cwi_cl_each_device(cwi_cl_backend *backend, cwi_device_set devices,
                        void (*work)(cwi_cl_device *device, void *argument), void *argument)
{
    device_job device_jobs[CWI_MAX_DEVICES];
    unsigned started = 0;
    for (cwi_device_set set = devices; set; set &= set - 1) {
        device_job *next = &device_jobs[started];
        *next = (device_job){work, &backend->devices[cwi_lowest_device(set)], argument, 0};
        bool last = (set & (set - 1)) == 0;
        if (!last && uv_thread_create(&next->thread, run_device_job, next) == 0) {
            started++;
        } else {
            run_device_job(next);
        }
    }
    while (started > 0) {
        uv_thread_join(&device_jobs[--started].thread);
    }
}

cl_int cwi_cl_need_queue(cwi_cl_device *device, cl_command_queue *queue, bool profiled)
{
    cl_int code = CL_SUCCESS;
    if (!*queue) {
        *queue = clCreateCommandQueue(device->context, device->id,
                                      profiled ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    }
    return code;
}

/* An event holds its queue, but in PoCL nothing holds a sub-device: a thread that is still letting
 * go of an event would crash if that were released first. */
void cwi_cl_release_queue(cwi_cl_device *device, cl_command_queue queue)
{
    if (!queue) {
        return;
    }
    double began = cwi_wall_seconds();
    while (device->quirks.releases_late && !device->still_used) {
        cl_uint holders = 0;
        clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof holders, &holders, NULL);
        if (holders <= 1) {
            break;
        }
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
        device->still_used = cwi_wall_seconds() - began > LONGEST_RELEASE_SECONDS;
    }
    clReleaseCommandQueue(queue);
}

cl_int cwi_cl_side_queue(cwi_cl_device *device, cl_command_queue *queue)
{
    pthread_mutex_lock(&device->lock);
    cl_int code = atomic_load(&device->lost)
                      ? CL_DEVICE_NOT_AVAILABLE
                      : cwi_cl_need_queue(device, &device->side_queue, false);
    *queue = device->side_queue;
    pthread_mutex_unlock(&device->lock);
    return code;
}

cl_int cwi_cl_placeholder(cwi_cl_device *device, cl_mem *memory)
{
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&device->lock);
    if (!device->placeholder) {
        device->placeholder =
            clCreateBuffer(device->context, CL_MEM_READ_WRITE, CWI_CACHE_LINE, NULL, &code);
    }
    *memory = device->placeholder;
    pthread_mutex_unlock(&device->lock);
    return code;
}

void cwi_cl_release_placeholder(cwi_cl_device *device)
{
    if (device->placeholder) {
        cwi_cl_enter(&device->quirks);
        clReleaseMemObject(device->placeholder);
        cwi_cl_leave(&device->quirks);
        device->placeholder = NULL;
    }
}

cl_int cwi_cl_sampler(cwi_cl_device *device, const cwi_sampler *wanted, cl_sampler *sampler)
{
    static const cl_addressing_mode edges[] = {
        [CW_EDGE_CLAMP] = CL_ADDRESS_CLAMP_TO_EDGE,
        [CW_EDGE_ZERO] = CL_ADDRESS_CLAMP,
        [CW_EDGE_REPEAT] = CL_ADDRESS_REPEAT,
        [CW_EDGE_MIRROR] = CL_ADDRESS_MIRRORED_REPEAT,
    };
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&device->lock);
    cl_sampler *kept = &device->samplers[wanted->filter][wanted->edge][wanted->normalized];
    if (!*kept) {
        cl_filter_mode filter =
            wanted->filter == CW_FILTER_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
        *kept = clCreateSampler(device->context, wanted->normalized, edges[wanted->edge], filter,
                                &code);
    }
    *sampler = *kept;
    pthread_mutex_unlock(&device->lock);
    return code;
}

void cwi_cl_lose(cwi_cl_device *device, const char *what, cl_int code)
{
    pthread_mutex_lock(&device->lock);
    if (!atomic_load(&device->lost)) {
        device->loss = cwi_phrase_of("%s ended in %s", what, cwi_cl_code_phrase(code).text);
        atomic_store(&device->lost, true);
    }
    pthread_mutex_unlock(&device->lock);
    cwi_cl_wakeup_signal(device->wakeup);
}

void cwi_cl_fail_lost(cwi_cl_device *device, cwi_error *outcome, cw_status status)
{
    cwi_error_clear(outcome);
    cwi_fail(outcome, status, "%s, so the device is no longer used%s", device->loss.text,
             status == CW_ERROR_DEVICE_FAULT
                 ? "; a kernel that reaches outside its arrays can cause this"
                 : "");
}

void cwi_cl_release_device(cwi_cl_device *device)
{
    cwi_cl_enter(&device->quirks);
    for (size_t filter = 0; filter <= CW_FILTER_LINEAR; filter++) {
        for (size_t edge = 0; edge <= CW_EDGE_MIRROR; edge++) {
            for (size_t normalized = 0; normalized < 2; normalized++) {
                if (device->samplers[filter][edge][normalized]) {
                    clReleaseSampler(device->samplers[filter][edge][normalized]);
                }
            }
        }
    }
    cwi_cl_release_queue(device, device->side_queue);
    if (device->context) {
        clReleaseContext(device->context);
    }
    if (device->id != device->root && !device->still_used) {
        clReleaseDevice(device->id);
    }
    atomic_store(&taken[device->identity], false);
    cwi_cl_wakeup_release(device->wakeup);
    cwi_cl_leave(&device->quirks);
}

cl_device_id cw_device_opencl_id(const cw_device *device)
{
    return device ? device->native_device : NULL;
}

cl_context cw_device_opencl_context(const cw_device *device)
{
    return device ? device->native_context : NULL;
}
