/* A tiled Cholesky factorisation, A = L Lt, of host tasks, kernels, and library tasks on CLBlast.
 *
 * The loops are those of the sequential algorithm. The tiles are boxes of one matrix, from which
 * clweave infers what may run at once, and it moves each tile to the device that needs it. */
#include <clweave/opencl.h>

#include <clblast_c.h>
#include <math.h>
#include <stdio.h>

static const char source[] =
    "kernel void solve(global float *a, int n, int side, int first_row, int corner)\n"
    "{\n"
    "    global float *row = a + (first_row + get_global_id(0)) * n + corner;\n"
    "    for (int x = 0; x < side; x++) {\n"
    "        global const float *pivots = a + (corner + x) * n + corner;\n"
    "        float sum = row[x];\n"
    "        for (int k = 0; k < x; k++)\n"
    "            sum -= row[k] * pivots[k];\n"
    "        row[x] = sum / pivots[x];\n"
    "    }\n"
    "}\n";

enum { SIDE = 128, TILES = 6, N = SIDE * TILES };
static float matrix[N][N];

static cw_region tile(size_t row, size_t column)
{
    return cw_in(cw_box2(column * SIDE, row * SIDE, SIDE, SIDE));
}

/* A host task: factorises a tile on the diagonal. */
static int factor(cw_call *call, void *user)
{
    (void)user;
    cw_view view = cw_call_view(call, 0);
    for (size_t y = 0; y < SIDE; y++) {
        float *row = (float *)view.pointer + y * view.row_pitch;
        for (size_t x = 0; x <= y; x++) {
            const float *pivots = (float *)view.pointer + x * view.row_pitch;
            float sum = row[x];
            for (size_t k = 0; k < x; k++) {
                sum -= row[k] * pivots[k];
            }
            if (x == y && !(sum > 0)) {
                return cw_call_fail(call, "the matrix is not positive definite");
            }
            row[x] = x == y ? sqrtf(sum) : sum / pivots[x];
        }
    }
    return 0;
}

/* A library task: c -= a bt, enqueued on the device that clweave chose. */
static int update(cw_call *call, void *user)
{
    (void)user;
    cl_command_queue queue = cw_call_queue(call);
    cw_buffer_view a = cw_call_buffer(call, 0);
    cw_buffer_view b = cw_call_buffer(call, 1);
    cw_buffer_view c = cw_call_buffer(call, 2);
    CLBlastStatusCode status =
        CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeYes, SIDE, SIDE,
                     SIDE, -1, a.memory, a.offset, a.row_pitch, b.memory, b.offset, b.row_pitch, 1,
                     c.memory, c.offset, c.row_pitch, &queue, NULL);
    return status == CLBlastSuccess ? 0 : cw_call_fail(call, "CLBlast refused the product");
}

/* Finishes column k of L, and takes its share out of the tiles to the right of it. */
static void add_step(cw_graph *graph, cw_kernel *solve, cw_data *a, size_t k)
{
    cw_graph_add_host(graph, cw_task_params(.name = "factor", .function = factor,
                                            .args = CW_ARGS(cw_update(a, tile(k, k)))));

    /* A kernel's source shows which tiles it touches; the other kinds of task declare theirs. */
    for (size_t row = k + 1; row < TILES; row++) {
        int32_t first_row = (int32_t)(row * SIDE);
        cw_args args = CW_ARGS(cw_use(a), cw_i32(N), cw_i32(SIDE), cw_i32(first_row),
                               cw_i32((int32_t)(k * SIDE)));
        cw_graph_add_kernel(graph,
                            cw_task_params(.kernel = solve, .range = cw_size1(SIDE), .args = args));
    }

    for (size_t row = k + 1; row < TILES; row++) {
        for (size_t column = k + 1; column <= row; column++) {
            cw_args args = CW_ARGS(cw_read(a, tile(row, k)), cw_read(a, tile(column, k)),
                                   cw_update(a, tile(row, column)));
            cw_graph_add_library(
                graph, cw_task_params(.name = "update", .function = update, .args = args));
        }
    }
}

/* The covariance of a decaying process, which is positive definite. */
static float covariance(int y, int x)
{
    return expf(-fabsf((float)(y - x)) / 200) + (x == y ? 1.0F : 0.0F);
}

/* The norm of A - L Lt over that of A, in the lower triangle. */
static double residual(void)
{
    double difference = 0;
    double whole = 0;
    for (int y = 0; y < N; y++) {
        for (int x = 0; x <= y; x++) {
            double sum = 0;
            for (int k = 0; k <= x; k++) {
                sum += (double)matrix[y][k] * matrix[x][k];
            }
            difference += pow(covariance(y, x) - sum, 2);
            whole += pow(covariance(y, x), 2);
        }
    }
    return sqrt(difference / whole);
}

int main(void)
{
    for (int y = 0; y < N; y++) {
        for (int x = 0; x < N; x++) {
            matrix[y][x] = covariance(y, x);
        }
    }

    cw_runtime *runtime = cw_runtime_create(NULL);
    cw_kernel *solve =
        cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "solve"));
    cw_data *a = cw_data_create(runtime, cw_data_params(.name = "a", .type = CW_F32,
                                                        .size = cw_size2(N, N), .host = matrix));
    cw_graph *graph = cw_graph_create(runtime);
    for (size_t k = 0; k < TILES; k++) {
        add_step(graph, solve, a, k);
    }
    if (cw_graph_run(graph) != CW_OK) {
        fprintf(stderr, "%s\n", cw_graph_error(graph));
    }

    /* CLBlast keeps programs that belong to the runtime's contexts. */
    CLBlastClearCache();
    cw_runtime_destroy(runtime);

    double error = residual();
    printf("The relative residual of the %d x %d factor is %.1e.\n", N, N, error);
    return error < 1e-5 ? 0 : 1;
}
