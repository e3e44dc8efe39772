/* A tiled matrix product with local memory and work-group ids, split without any change to it. */
#include <clweave/clweave.h>

#include <inttypes.h>
#include <stdio.h>

static const char source[] =
    "kernel void multiply(global const float *a, global const float *b, global float *c,\n"
    "                     int inner, local float *a_tile, local float *b_tile)\n"
    "{\n"
    "    int side = get_local_size(0), i = get_local_id(0), j = get_local_id(1);\n"
    "    int x = get_group_id(0) * side + i, y = get_group_id(1) * side + j;\n"
    "    int width = get_global_size(0);\n"
    "    float sum = 0;\n"
    "    for (int first = 0; first < inner; first += side) {\n"
    "        a_tile[j * side + i] = a[y * inner + first + i];\n"
    "        b_tile[j * side + i] = b[(first + j) * width + x];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        for (int k = 0; k < side; k++)\n"
    "            sum += a_tile[j * side + k] * b_tile[k * side + i];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    }\n"
    "    c[y * width + x] = sum;\n"
    "}\n";

enum { ROWS = 768, INNER = 256, COLUMNS = 512, SIDE = 16, TILE = SIDE * SIDE };
static float a[ROWS][INNER], b[INNER][COLUMNS], c[ROWS][COLUMNS];

/* Sizes are in OpenCL's order: the contiguous axis comes first. */
static cw_data *matrix(cw_runtime *runtime, const char *name, size_t columns, size_t rows,
                       void *values)
{
    return cw_data_create(runtime, cw_data_params(.name = name, .type = CW_F32,
                                                  .size = cw_size2(columns, rows), .host = values));
}

static void multiply(cw_runtime *runtime)
{
    cw_kernel *kernel =
        cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "multiply"));

    /* A device gets only the rows of a, or the columns of b, that its work-groups read. */
    cw_args args = CW_ARGS(cw_use(matrix(runtime, "a", INNER, ROWS, a)),
                           cw_use(matrix(runtime, "b", COLUMNS, INNER, b)),
                           cw_use(matrix(runtime, "c", COLUMNS, ROWS, c)), cw_i32(INNER),
                           cw_local(CW_F32, TILE), cw_local(CW_F32, TILE));

    /* Left alone, clweave splits only where that pays. This asks for one part on each device. */
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size2(COLUMNS, ROWS),
                                              .local = cw_size2(SIDE, SIDE), .args = args,
                                              .split = cw_runtime_device_count(runtime)));
    if (cw_graph_run(graph) != CW_OK) {
        fprintf(stderr, "%s\n", cw_graph_error(graph));
    }
}

static void show_devices(cw_runtime *runtime)
{
    for (size_t position = 0; position < cw_runtime_device_count(runtime); position++) {
        cw_device *device = cw_runtime_device(runtime, position);
        cw_device_stats stats = {.struct_size = sizeof stats};
        cw_device_read_stats(device, &stats);
        printf("%s: %" PRIu64 " launches, %" PRIu64 " bytes in, %" PRIu64 " out\n",
               cw_device_describe(device)->name, stats.launches, stats.bytes_in, stats.bytes_out);
    }
}

int main(void)
{
    /* With small whole numbers, every device's sums are exact. */
    for (int k = 0; k < INNER; k++) {
        for (int y = 0; y < ROWS; y++) {
            a[y][k] = (float)((y * 7 + k * k) % 13 - 6);
        }
        for (int x = 0; x < COLUMNS; x++) {
            b[k][x] = (float)((x * x + k * 3) % 11 - 5);
        }
    }

    cw_runtime *runtime = cw_runtime_create(NULL);
    multiply(runtime);
    show_devices(runtime);
    cw_runtime_destroy(runtime);

    int wrong = 0;
    for (int y = 0; y < ROWS; y++) {
        for (int x = 0; x < COLUMNS; x++) {
            float sum = 0;
            for (int k = 0; k < INNER; k++) {
                sum += a[y][k] * b[k][x];
            }
            wrong += c[y][x] != sum;
        }
    }
    printf("%d of %d elements differ from the host's product.\n", wrong, ROWS * COLUMNS);
    return wrong ? 1 : 0;
}
