/* Builds a generated source, and adds a task of its first kernel over and over. */
#include "trial.h"

#include "base/text.h"
#include "harness/figures.h"
#include "runtime/runtime.h"

#include <err.h>
#include <stdlib.h>

enum { SIDE = 64, KERNEL_LINES = 10, GRAPHS = 9 };

static char *write_source(unsigned lines)
{
    cwi_text text = {0};
    cwi_text_add(&text, "#ifndef RATE\n#define RATE 0.25f\n#endif\n");
    for (unsigned kernel = 0; kernel < lines / KERNEL_LINES; kernel++) {
        cwi_text_print(&text,
                       "kernel void step%u(global const float *u, global float *v, int n)\n"
                       "{\n"
                       "    int x = get_global_id(0), y = get_global_id(1);\n"
                       "    if (x >= n || y >= n) return;\n"
                       "    float sum = %u;\n"
                       "    for (int d = -1; d <= 1; d += 2)\n"
                       "        sum += u[y * n + clamp(x + d, 0, n - 1)] +\n"
                       "               u[clamp(y + d, 0, n - 1) * n + x];\n"
                       "    v[y * n + x] = RATE * sum;\n"
                       "}\n",
                       kernel, kernel);
    }
    return cwi_text_finish(&text);
}

/* The library says nothing in public of a whole program, and a figure without a listing would
 * flatter it. This finds the program that the kernel shares. */
static void require_listing(cw_runtime *runtime, const char *source)
{
    cw_program *program = cwi_program_share(runtime, cw_program_params(.source = source));
    if (cw_program_status(program) != CW_OK || program->facts->unlisted) {
        errx(EXIT_FAILURE, "%s",
             cw_program_status(program) ? cw_program_error(program) : program->facts->unlisted);
    }
    cwi_release(&program->object);
}

static double time_tasks(cw_runtime *runtime, cw_kernel *kernel, unsigned tasks)
{
    static float grids[2][SIDE * SIDE];
    cw_size size = cw_size2(SIDE, SIDE);
    cw_data *data[2];
    for (int i = 0; i < 2; i++) {
        data[i] =
            cw_data_create(runtime, cw_data_params(.type = CW_F32, .size = size, .host = grids[i]));
    }
    samples taken = {0};
    for (int repetition = 0; repetition < GRAPHS; repetition++) {
        cw_graph *graph = cw_graph_create(runtime);
        double start = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
        for (unsigned i = 0; i < tasks; i++) {
            cw_graph_add_kernel(
                graph, cw_task_params(.kernel = kernel, .range = size,
                                      .args = CW_ARGS(cw_use(data[i % 2]), cw_use(data[1 - i % 2]),
                                                      cw_i32(SIDE))));
        }
        samples_add(&taken, (clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start) / tasks);
        if (cw_graph_status(graph) != CW_OK) {
            errx(EXIT_FAILURE, "%s", cw_graph_error(graph));
        }
        cw_graph_release(graph);
    }
    return samples_median(&taken);
}

timings trial_run(const trial *asked)
{
    char *source = write_source(asked->lines);
    if (!source || setenv("POCL_CACHE_DIR", asked->folder, 1) != 0 ||
        setenv("CUDA_CACHE_PATH", asked->folder, 1) != 0) {
        errx(EXIT_FAILURE, "out of memory");
    }
    cw_runtime *runtime =
        cw_runtime_create(cw_runtime_params(.cache = asked->folder, .no_infer = !asked->infers));
    double start = clock_seconds(CLOCK_MONOTONIC);
    cw_kernel *kernel =
        cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "step0"));
    timings taken = {.build_seconds = clock_seconds(CLOCK_MONOTONIC) - start};
    if (cw_kernel_status(kernel) != CW_OK) {
        errx(EXIT_FAILURE, "%s", cw_kernel_error(kernel));
    }
    if (asked->infers) {
        require_listing(runtime, source);
    }
    taken.task_seconds = time_tasks(runtime, kernel, asked->tasks);
    cw_runtime_destroy(runtime);
    free(source);
    return taken;
}
