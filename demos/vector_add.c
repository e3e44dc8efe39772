/* The smallest program: adds one array to another on whichever device suits. */
#include <clweave/clweave.h>
#include <stdio.h>

static const char source[] = "kernel void add(global const float *x, global float *y)\n"
                             "{\n"
                             "    y[get_global_id(0)] += x[get_global_id(0)];\n"
                             "}\n";

int main(void)
{
    float a[] = {1, 2, 3, 4}, b[] = {10, 20, 30, 40};
    cw_size n = cw_size1(4);

    cw_runtime *runtime = cw_runtime_create(NULL);
    cw_kernel *add = cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "add"));
    cw_data *x = cw_data_create(runtime, cw_data_params(.type = CW_F32, .size = n, .host = a));
    cw_data *y = cw_data_create(runtime, cw_data_params(.type = CW_F32, .size = n, .host = b));

    /* The kernel's source says that x is read and y is updated. */
    cw_graph *graph = cw_graph_create(runtime);
    cw_args args = CW_ARGS(cw_use(x), cw_use(y));
    cw_graph_add_kernel(graph, cw_task_params(.kernel = add, .range = n, .args = args));

    /* A mistake in any step above arrives here. */
    if (cw_graph_run(graph) != CW_OK) {
        fprintf(stderr, "%s\n", cw_graph_error(graph));
    }
    cw_runtime_destroy(runtime);

    printf("%g %g %g %g\n", b[0], b[1], b[2], b[3]);
    return b[0] == 11 && b[1] == 22 && b[2] == 33 && b[3] == 44 ? 0 : 1;
}
