/* The figures that a device is taken to have. Those of a GPU were measured on NVIDIA's H100. */
#include "base/facts.h"

#include <math.h>

void cwi_guess_figures(cw_device *device)
{
    bool is_cpu = device->info.kind == CW_DEVICE_CPU;
    bool is_gpu = device->info.kind == CW_DEVICE_GPU;
    device->speed = 1;
    device->link_bytes_per_second = is_gpu ? 25e9 : 8e9;
    device->staged_share = 0.5;
    device->launch_seconds = is_gpu ? 5e-6 : 10e-6;
    device->first_launch_seconds = is_cpu ? 0.1 : 0;
    device->largest_unstaged = 128 << 10;
    device->memory_bytes_per_second = is_cpu ? 10e9 : 500e9;
    device->kernel_bytes_per_second = fmax(device->memory_bytes_per_second,
                                           is_gpu ? 25e9 * (double)device->info.compute_units : 0);
    device->combined_bytes_per_second = 2e9;
    device->handover_seconds = 30e-6;
    /* A wait between queues takes the device's thread a few microseconds, during which it feeds
     * none of them. So only launches that leave the device idle for longer are spread. */
    device->queue_wait_seconds = 30e-6;
    device->spread_seconds[0] = 12e-6;
    device->spread_seconds[1] = 18e-6;
    device->spread_seconds[2] = 45e-6;
    device->group_items = 64;
}
