/* Whole, split and sliced launches of composed programs equal plain OpenCL on the same device.
 * CLWEAVE_TEST_SEEDS=FIRST,COUNT chooses other seeds. */
#include "api/compose.h"
#include "api/fixture.h"
#include "base/error.h"

#include <clweave/opencl.h>
#include <unistd.h>

enum { MOST_ITEMS = 8192, TIGHT_BYTES = 24 << 10, PARTS = 3 };

typedef struct results {
    uint64_t hashes[COMPOSED_KERNELS][MOST_ITEMS];
} results;

typedef struct trial {
    uint64_t seed;
    scratch folder;
    composed program;
    uint32_t input[MOST_ITEMS];
    results expected;
} trial;

static void assert_cl(cl_int code)
{
    assert_int_equal(code, CL_SUCCESS);
}

static const char *newest_standard(cl_device_id device)
{
    char version[256] = "";
    assert_cl(clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version, version, NULL));
    return strstr(version, "OpenCL 3")   ? "-cl-std=CL3.0"
           : strstr(version, "OpenCL 2") ? "-cl-std=CL2.0"
                                         : "";
}

static cl_program build_plainly(const trial *own, cl_context context, cl_device_id device)
{
    cl_int code = CL_SUCCESS;
    const char *text = own->program.text;
    cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &code);
    /* Drivers differ in how they take a folder with a space in its name. */
    char *options = cwi_format("-w %s -I .", own->program.options);
    assert_int_equal(chdir(own->folder.path), 0);
    if (clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fail_msg("seed %ju does not build plainly:\n%s", (uintmax_t)own->seed, log);
    }
    assert_int_equal(chdir("/"), 0);
    free(options);
    return program;
}

static void run_plainly(trial *own, cl_device_id device)
{
    const composed *shape = &own->program;
    cl_int code = CL_SUCCESS;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof own->input, own->input, &code);
    cl_mem out = clCreateBuffer(context, 0, sizeof own->expected.hashes[0], NULL, &code);
    cl_program program = build_plainly(own, context, device);
    const cl_uint sides[] = {(cl_uint)shape->range[0], (cl_uint)shape->range[1]};
    for (unsigned i = 0; i < COMPOSED_KERNELS; i++) {
        cl_kernel kernel = clCreateKernel(program, cwi_phrase_of("k%u", i).text, &code);
        assert_cl(clSetKernelArg(kernel, 0, sizeof in, &in));
        assert_cl(clSetKernelArg(kernel, 1, sizeof out, &out));
        assert_cl(clSetKernelArg(kernel, 2, sizeof *sides, &sides[0]));
        assert_cl(clSetKernelArg(kernel, 3, sizeof *sides, &sides[1]));
        assert_cl(clEnqueueNDRangeKernel(queue, kernel, (cl_uint)shape->rank, NULL, shape->range,
                                         shape->local[0] ? shape->local : NULL, 0, NULL, NULL));
        assert_cl(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof own->expected.hashes[i],
                                      own->expected.hashes[i], 0, NULL, NULL));
        clReleaseKernel(kernel);
    }
    clReleaseProgram(program);
    clReleaseMemObject(out);
    clReleaseMemObject(in);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

static cw_size size_of(size_t rank, const size_t extent[3])
{
    return rank == 1   ? cw_size1(extent[0])
           : rank == 2 ? cw_size2(extent[0], extent[1])
                       : cw_size3(extent[0], extent[1], extent[2]);
}

/* Returns how many launches it took. */
static uint64_t assert_same(trial *own, cw_runtime *runtime, cw_program *program, size_t split,
                            const char *way)
{
    static results seen;
    const composed *shape = &own->program;
    cw_size range = size_of(shape->rank, shape->range);
    cw_data *in =
        cw_data_create(runtime, cw_data_params(.type = CW_U32, .size = range, .host = own->input));
    uint64_t before = totals_of(runtime).launches;
    memset(&seen, 0, sizeof seen);
    for (unsigned i = 0; i < COMPOSED_KERNELS; i++) {
        cw_kernel *kernel = cw_kernel_create(
            runtime, cw_kernel_params(.program = program, .name = cwi_phrase_of("k%u", i).text));
        cw_data *out = cw_data_create(
            runtime, cw_data_params(.type = CW_U64, .size = range, .host = seen.hashes[i]));
        cw_graph *graph = cw_graph_create(runtime);
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = kernel, .range = range, .split = split,
                                  .local = shape->local[0] ? size_of(shape->rank, shape->local)
                                                           : (cw_size){0},
                                  .args = CW_ARGS(cw_read(in, cw_same()), cw_write(out, cw_same()),
                                                  cw_u32((uint32_t)shape->range[0]),
                                                  cw_u32((uint32_t)shape->range[1]))));
        if (cw_graph_run(graph) != CW_OK) {
            fail_msg("seed %ju, %s: %s", (uintmax_t)own->seed, way, cw_graph_error(graph));
        }
        for (size_t item = 0; item < shape->range[0] * shape->range[1] * shape->range[2]; item++) {
            if (seen.hashes[i][item] != own->expected.hashes[i][item]) {
                fail_msg("seed %ju, %s: k%u differs at item %zu; see %s", (uintmax_t)own->seed, way,
                         i, item, own->folder.path);
            }
        }
    }
    return totals_of(runtime).launches - before;
}

static cw_program *load(const trial *own, cw_runtime *runtime)
{
    return cw_program_create(runtime,
                             cw_program_params(.file = scratch_in(&own->folder, "main.cl").path,
                                               .options = own->program.options));
}

static void try_seed(uint64_t seed, const char *device)
{
    static trial own;
    own.seed = seed;
    for (size_t i = 0; i < MOST_ITEMS; i++) {
        own.input[i] = (uint32_t)(i * 2654435761U);
    }
    cw_runtime *runtime = cw_runtime_create(cw_runtime_params(.devices = device));
    cl_device_id id = cw_device_opencl_id(cw_runtime_device(runtime, 0));
    own.folder = scratch_make();
    const cw_device_info *info = cw_device_describe(cw_runtime_device(runtime, 0));
    const abilities driver = {
        .standard = newest_standard(id),
        .calls_local_kernels = strstr(info->platform, "NVIDIA") != NULL,
        .counts_local_bytes = strncmp(info->driver, "5.", 2) != 0, /* PoCL 5 */
    };
    own.program = compose(seed, &driver, &own.folder);
    run_plainly(&own, id);
    cw_program *program = load(&own, runtime);
    assert_int_equal(assert_same(&own, runtime, program, CW_SPLIT_OFF, "whole"), COMPOSED_KERNELS);
    assert_int_equal(assert_same(&own, runtime, program, PARTS, "split"), PARTS * COMPOSED_KERNELS);
    assert_ok(cw_runtime_destroy(runtime));

    runtime = cw_runtime_create(
        cw_runtime_params(.devices = device, .no_zero_copy = true, .memory_limit = TIGHT_BYTES));
    assert_true(assert_same(&own, runtime, load(&own, runtime), CW_SPLIT_AUTO, "sliced") >=
                (uint64_t)PARTS * COMPOSED_KERNELS);
    assert_ok(cw_runtime_destroy(runtime));
    scratch_remove(&own.folder);
    free(own.program.text);
}

TEST(whole_split_and_sliced_launches_equal_plain_opencl)
{
    seeds chosen = choose_seeds(1, 4);
    cw_runtime *runtime = cw_runtime_create(cw_runtime_params(.devices = test_devices("cpu")));
    assert_outcome(cw_runtime_status(runtime), CW_OK, cw_runtime_error(runtime), "");
    size_t index = cw_device_describe(cw_runtime_device(runtime, 0))->index;
    cw_runtime_destroy(runtime);
    for (uint64_t seed = chosen.first; seed < chosen.first + chosen.count; seed++) {
        try_seed(seed, cwi_phrase_of("%zu", index).text);
    }
}
