/* The contender on clweave's public API: default settings, owned data, and a new graph for the
 * launches between two transfers. */
#include "contender.h"

#include <clweave/clweave.h>

#include <err.h>
#include <stdlib.h>

static cw_runtime *runtime;
static cw_kernel *kernels[APP_MAX_KERNELS];
static cw_device *only_device;
static cw_graph *graph;
static void (*on_misfit)(const char *message);

static void start(const app *program, contender_devices devices)
{
    runtime = cw_runtime_create(
        cw_runtime_params(.devices = devices.list, .no_zero_copy = devices.has_own_memory,
                          .memory_limit = devices.budget, .no_fuse = program->is_unfused));
    on_misfit = devices.on_misfit;
    cw_program *built = cw_program_create(runtime, cw_program_params(.source = program->source));
    for (size_t at = 0; at < APP_MAX_KERNELS && program->kernels[at]; at++) {
        kernels[at] = cw_kernel_create(
            runtime, cw_kernel_params(.program = built, .name = program->kernels[at]));
        if (cw_kernel_status(kernels[at]) != CW_OK) {
            errx(EXIT_FAILURE, "%s", cw_kernel_error(kernels[at]));
        }
    }
    only_device = devices.first_only ? cw_runtime_device(runtime, 0) : NULL;
}

static void stop(void)
{
    cw_status status = cw_runtime_destroy(runtime);
    if (status != CW_OK) {
        errx(EXIT_FAILURE, "%s", cw_status_text(status));
    }
}

static const char *device_name(size_t position)
{
    cw_device *device = only_device && position ? NULL : cw_runtime_device(runtime, position);
    return device ? cw_device_describe(device)->name : NULL;
}

static cw_data *create(const char *name, cw_type type, cw_size size)
{
    return cw_data_create(runtime, cw_data_params(.name = name, .type = type, .size = size));
}

static void write_array(cw_data *array, const void *from)
{
    if (cw_data_write(array, cw_box_all(), from) != CW_OK) {
        errx(EXIT_FAILURE, "%s", cw_data_error(array));
    }
}

static void read_array(cw_data *array, void *to)
{
    if (cw_data_read(array, cw_box_all(), to) != CW_OK) {
        errx(EXIT_FAILURE, "%s", cw_data_error(array));
    }
}

static void launch(unsigned kernel, cw_size range, cw_size local, cw_args args)
{
    if (!graph) {
        graph = cw_graph_create(runtime);
    }
    cw_devices devices = {only_device ? &only_device : NULL, only_device != NULL};
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernels[kernel], .range = range,
                                              .local = local, .args = args, .devices = devices));
}

static void finish(unsigned times)
{
    if (!graph) {
        return;
    }
    cw_status status = CW_OK;
    for (unsigned run = 1; run <= times && status == CW_OK; run++) {
        status = run < times ? cw_graph_submit(graph, NULL, NULL) : cw_graph_run(graph);
    }
    if (status == CW_ERROR_TOO_LARGE && on_misfit) {
        on_misfit(cw_graph_error(graph));
    }
    if (status != CW_OK) {
        errx(EXIT_FAILURE, "%s", cw_graph_error(graph));
    }
    cw_graph_release(graph);
    graph = NULL;
}

memory_usage on_clweave_usage(void)
{
    memory_usage total = {0};
    for (size_t at = 0; at < cw_runtime_device_count(runtime); at++) {
        cw_device_stats stats = {.struct_size = sizeof stats};
        cw_device_read_stats(cw_runtime_device(runtime, at), &stats);
        total.moved_bytes += stats.bytes_in + stats.bytes_out;
        total.peak_bytes =
            stats.peak_bytes > total.peak_bytes ? stats.peak_bytes : total.peak_bytes;
    }
    return total;
}

const contender on_clweave = {start,       stop,       device_name, create, cw_data_release,
                              write_array, read_array, launch,      finish, .builds_graphs = true};
