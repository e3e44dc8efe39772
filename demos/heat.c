/* Heat diffusion on a plate. The kernel is written for one device; clweave spreads it over all. */
#include <clweave/clweave.h>
#include <math.h>
#include <stdio.h>

static const char source[] =
    "kernel void diffuse(global const float *u, global float *v, int n)\n"
    "{\n"
    "    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;\n"
    "    float around = (x > 0 ? u[i - 1] : 0) + (x < n - 1 ? u[i + 1] : 0) +\n"
    "                   (y > 0 ? u[i - n] : 0) + (y < n - 1 ? u[i + n] : 0);\n"
    "    v[i] = 0.2f * (u[i] + around);\n"
    "}\n";

enum { N = 1024, STEPS = 200 };
static float start[N * N], plate[N * N];

int main(void)
{
    /* A standing wave keeps its shape and fades by a known factor, so the result can be checked. */
    double k = 20 * acos(-1) / (N + 1), fade = pow(0.2 + 0.8 * cos(k), STEPS), error = 0;
    for (int i = 0, y = 0; i < N * N; y = ++i / N) {
        start[i] = plate[i] = (float)(sin(k * (i % N + 1)) * sin(k * (y + 1)));
    }

    cw_size n = cw_size2(N, N);
    cw_runtime *runtime = cw_runtime_create(NULL);
    cw_kernel *f = cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "diffuse"));
    cw_data *u = cw_data_create(runtime, cw_data_params(.type = CW_F32, .size = n, .host = plate));
    cw_data *v = cw_data_create(runtime, cw_data_params(.type = CW_F32, .size = n));

    /* The source shows that a work-item reads up to one element away, and writes its own. So
     * clweave gives each device a band of rows, and moves only the rows along the cuts. */
    cw_graph *graph = cw_graph_create(runtime);
    for (int step = 0; step < STEPS; step++) {
        cw_data *from = step % 2 ? v : u, *to = step % 2 ? u : v;
        cw_args args = CW_ARGS(cw_use(from), cw_use(to), cw_i32(N));
        cw_graph_add_kernel(graph, cw_task_params(.kernel = f, .range = n, .args = args));
    }
    if (cw_graph_run(graph) != CW_OK) {
        fprintf(stderr, "%s\n", cw_graph_error(graph));
    }
    cw_runtime_destroy(runtime);

    for (int i = 0; i < N * N; i++) {
        error += pow(plate[i] - fade * start[i], 2);
    }
    printf("The wave faded to %.3f of its height, with an error of %.1e.\n", fade, sqrt(error) / N);
    return sqrt(error) / N < 1e-5 ? 0 : 1;
}
