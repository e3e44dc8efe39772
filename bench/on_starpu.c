/* The workloads on StarPU, with asynchronous codelets and kernels that are made only once. */
#include "implementations.h"

#include <starpu.h>

typedef struct array {
    starpu_data_handle_t handle;
    uint32_t *host;
} array;

static struct starpu_opencl_program program;
static struct starpu_perfmodel models[BENCH_KERNELS];
static struct starpu_codelet codelets[BENCH_KERNELS];
static cl_kernel kernels[BENCH_KERNELS];
static const bench_case *loaded;
static array *arrays;

static void execute(void *interfaces[], void *argument)
{
    const bench_task *task = argument;
    cl_mem buffers[1 + BENCH_WIDTH];
    for (unsigned at = 0; at <= bench_signatures[task->kernel].inputs; at++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps buffers as integers */
        buffers[at] = (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(interfaces[at]);
    }
    cl_command_queue queue;
    starpu_opencl_get_current_queue(&queue);
    bench_launch(queue, kernels[task->kernel], loaded, task, buffers);
}

static void configure(const bench_setting *setting)
{
    bool gpu = strcmp(setting->devices, "gpu") == 0;
    setenv("STARPU_SCHED", bench_starpu_variants[setting->variant][0], 1);
    setenv("STARPU_OPENCL_PIPELINE", bench_starpu_variants[setting->variant][1], 1);
    setenv("STARPU_NCPU", "0", 1);
    setenv("STARPU_NOPENCL", "1", 1);
    setenv("STARPU_SILENT", "1", 1);
    /* It stores one calibration of the bus for each host name. */
    setenv("STARPU_HOSTNAME", gpu ? "clweave-bench-gpu" : "clweave-bench-cpu", 1);
    if (!gpu) {
        setenv("STARPU_OPENCL_ON_CPUS", "1", 1);
        setenv("STARPU_OPENCL_ONLY_ON_CPUS", "1", 1);
    }
}

static const char *start(const bench_setting *setting)
{
    configure(setting);
    if (starpu_init(NULL) != 0 || starpu_opencl_worker_get_count() != 1) {
        bench_fail("StarPU did not start on a %s device", setting->devices);
    }
    bench_check(starpu_opencl_load_opencl_from_string(bench_source, &program, ""), "the build");
    int device = starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0));
    for (size_t at = 0; at < BENCH_KERNELS; at++) {
        const char *name = bench_signatures[at].name;
        cl_command_queue queue;
        bench_check(starpu_opencl_load_kernel(&kernels[at], &queue, &program, name, device), name);
        models[at] = (struct starpu_perfmodel){.type = STARPU_HISTORY_BASED, .symbol = name};
        codelets[at] = (struct starpu_codelet){
            .opencl_funcs = {execute},
            .opencl_flags = {STARPU_OPENCL_ASYNC},
            .nbuffers = STARPU_VARIABLE_NBUFFERS,
            /* Timing tasks has a cost, and only dmda uses the result. */
            .model =
                strcmp(bench_starpu_variants[setting->variant][0], "dmda") ? NULL : &models[at],
        };
    }
    cl_device_id id;
    starpu_opencl_get_device(device, &id);
    return bench_device_name(id);
}

static void register_arrays(const bench_case *work)
{
    for (size_t at = 0; at < work->workload.arrays; at++) {
        starpu_vector_data_register(&arrays[at].handle, STARPU_MAIN_RAM, (uintptr_t)arrays[at].host,
                                    (uint32_t)work->workload.elements, sizeof(uint32_t));
    }
}

static void unregister_arrays(const bench_case *work)
{
    for (size_t at = 0; at < work->workload.arrays; at++) {
        starpu_data_unregister(arrays[at].handle);
    }
}

static void load(const bench_case *work)
{
    loaded = work;
    arrays = bench_allocate(work->workload.arrays * sizeof *arrays);
    for (size_t at = 0; at < work->workload.arrays; at++) {
        arrays[at].host = bench_allocate(work->array_bytes);
        bench_case_fill(work, at, arrays[at].host);
    }
    if (work->workload.home == BENCH_ON_DEVICE) {
        register_arrays(work);
    }
}

static void submit(const bench_task *ours)
{
    unsigned inputs = bench_signatures[ours->kernel].inputs;
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelets[ours->kernel];
    task->cl_arg = (void *)ours;
    task->nbuffers = (int)inputs + 1;
    starpu_data_handle_t *handles = task->handles;
    enum starpu_data_access_mode *modes = task->modes;
    if (task->nbuffers > STARPU_NMAXBUFS) {
        handles = task->dyn_handles = bench_allocate((inputs + 1) * sizeof *handles);
        modes = task->dyn_modes = bench_allocate((inputs + 1) * sizeof *modes);
    }
    for (unsigned at = 0; at <= inputs; at++) {
        handles[at] = arrays[ours->arrays[at]].handle;
        modes[at] = STARPU_R;
    }
    modes[0] = inputs ? STARPU_W : STARPU_RW;
    bench_check(starpu_task_submit(task), "starpu_task_submit");
}

static void run(const bench_case *work)
{
    bool streams = work->workload.home != BENCH_ON_DEVICE;
    if (streams) {
        register_arrays(work);
    }
    for (size_t number = 0; number < work->workload.tasks; number++) {
        submit(&work->tasks[number]);
        if (streams) {
            /* Starts the download as soon as the task ends. */
            starpu_data_wont_use(arrays[work->tasks[number].arrays[0]].handle);
        }
        if (work->workload.one_by_one) {
            starpu_task_wait_for_all();
        }
    }
    starpu_task_wait_for_all();
    if (streams) {
        unregister_arrays(work);
    }
}

static void verify(const bench_case *work)
{
    bool registered = work->workload.home == BENCH_ON_DEVICE;
    for (size_t at = 0; at < work->workload.arrays; at++) {
        if (registered) {
            bench_check(starpu_data_acquire(arrays[at].handle, STARPU_R), "starpu_data_acquire");
        }
        bench_case_verify(work, at, arrays[at].host);
        if (registered) {
            starpu_data_release(arrays[at].handle);
        }
    }
}

static void unload(const bench_case *work)
{
    if (work->workload.home == BENCH_ON_DEVICE) {
        unregister_arrays(work);
    }
    for (size_t at = 0; at < work->workload.arrays; at++) {
        free(arrays[at].host);
    }
    free(arrays);
}

const bench_implementation bench_on_starpu = {"starpu", true, start, load, run, verify, unload};
