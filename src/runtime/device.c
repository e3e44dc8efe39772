/* Device handles, and their statistics. */
#include "runtime/runtime.h"

size_t cw_runtime_device_count(const cw_runtime *runtime)
{
    return cw_runtime_status(runtime) == CW_OK ? runtime->backend->device_count : 0;
}

cw_device *cw_runtime_device(cw_runtime *runtime, size_t position)
{
    return position < cw_runtime_device_count(runtime) ? &runtime->backend->devices[position]
                                                       : NULL;
}

const cw_device_info *cw_device_describe(const cw_device *device)
{
    return device ? &device->info : NULL;
}

cw_status cw_device_read_stats(cw_device *device, cw_device_stats *stats)
{
    if (!device || !stats || stats->struct_size < sizeof stats->struct_size) {
        return CW_ERROR_INVALID;
    }
    if (cwi_fork_error()) {
        return CW_ERROR_FORKED;
    }
    cw_runtime *runtime = device->runtime;
    uv_mutex_lock(&runtime->lock);
    cw_device_stats known = runtime->core.mem.memories[device->position].stats;
    cw_status status = cwi_device_loss(runtime->core.parts, device->position)->status;
    uv_mutex_unlock(&runtime->lock);

    known.struct_size = stats->struct_size;
    memset(stats, 0, known.struct_size);
    memcpy(stats, &known, CWI_MIN(known.struct_size, sizeof known));
    return status;
}
