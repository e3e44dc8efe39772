/* Conjugate gradients on a Poisson problem, with the test for convergence on the host.
 * Written for release 0.1; every later release must pass it unchanged. */
#include <clweave/clweave.h>

#include <math.h>
#include <stdio.h>

static const char source[] =
    "#define I (get_global_id(1) * get_global_size(0) + get_global_id(0))\n"
    "kernel void laplace(global const float *p, global float *q)\n"
    "{\n"
    "    size_t x = get_global_id(0), w = get_global_size(0);\n"
    "    size_t y = get_global_id(1), h = get_global_size(1);\n"
    "    q[I] = 4 * p[I] - (x > 0 ? p[I - 1] : 0) - (x + 1 < w ? p[I + 1] : 0) -\n"
    "           (y > 0 ? p[I - w] : 0) - (y + 1 < h ? p[I + w] : 0);\n"
    "}\n"
    "kernel void row_dots(global const float *a, global const float *b, global float *dots, int "
    "w)\n"
    "{\n"
    "    size_t y = get_global_id(0);\n"
    "    float sum = 0;\n"
    "    for (int x = 0; x < w; x++)\n"
    "        sum += a[y * w + x] * b[y * w + x];\n"
    "    dots[y] = sum;\n"
    "}\n"
    "kernel void descend(global float *x, global float *r, global const float *p,\n"
    "                    global const float *q, constant float *rr, constant float *pq)\n"
    "{\n"
    "    x[I] += *rr / *pq * p[I];\n"
    "    r[I] -= *rr / *pq * q[I];\n"
    "}\n"
    "kernel void turn(global float *p, global const float *r, constant float *rr,\n"
    "                 constant float *next_rr)\n"
    "{\n"
    "    p[I] = r[I] + *next_rr / *rr * p[I];\n"
    "}\n";

enum { WIDTH = 48, HEIGHT = 37, MOST_ITERATIONS = 200 };
static float wanted[HEIGHT][WIDTH], right_side[HEIGHT][WIDTH], found[HEIGHT][WIDTH];

typedef struct solver {
    cw_runtime *runtime;
    cw_program *program;
    cw_data *x, *r, *p, *q;
    cw_data *dots, *rr, *next_rr, *pq;
} solver;

static cw_data *floats(const solver *s, const char *name, cw_size size, const void *initial)
{
    return cw_data_create(
        s->runtime, cw_data_params(.name = name, .type = CW_F32, .size = size, .initial = initial));
}

static void launch(const solver *s, cw_graph *graph, const char *name, cw_size range, cw_args args)
{
    cw_kernel *kernel =
        cw_kernel_create(s->runtime, cw_kernel_params(.program = s->program, .name = name));
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = kernel, .range = range, .args = args, .split = 2));
    cw_kernel_release(kernel);
}

static int add_up(cw_call *call, void *user)
{
    (void)user;
    cw_view dots = cw_call_view(call, 0);
    double sum = 0;
    for (size_t y = 0; y < dots.box.extent[0]; y++) {
        sum += ((const float *)dots.pointer)[y];
    }
    *(float *)cw_call_view(call, 1).pointer = (float)sum;
    return isfinite(sum) ? 0 : cw_call_fail(call, "the iteration diverged");
}

static void dot(const solver *s, cw_graph *graph, cw_data *a, cw_data *b, cw_data *result)
{
    cw_region row = cw_at2(cw_all(), cw_item(CW_X));
    launch(s, graph, "row_dots", cw_size1(HEIGHT),
           CW_ARGS(cw_read(a, row), cw_read(b, row), cw_write(s->dots, cw_same()), cw_i32(WIDTH)));
    cw_args args = CW_ARGS(cw_read(s->dots, cw_whole()), cw_write(result, cw_whole()));
    cw_graph_add_host(graph, cw_task_params(.name = "add up", .function = add_up, .args = args));
}

static void copy(cw_graph *graph, cw_data *from, cw_data *to)
{
    cw_args args = CW_ARGS(cw_read(from, cw_whole()), cw_write(to, cw_whole()));
    cw_graph_add_copy(graph, cw_task_params(.args = args));
}

static cw_graph *first_step(const solver *s)
{
    cw_graph *graph = cw_graph_create(s->runtime);
    cw_graph_add_fill(graph,
                      cw_task_params(.args = CW_ARGS(cw_write(s->x, cw_whole()), cw_f32(0))));
    copy(graph, s->r, s->p);
    dot(s, graph, s->r, s->r, s->rr);
    return graph;
}

static cw_graph *iteration(const solver *s)
{
    cw_size grid = cw_data_size(s->x);
    cw_graph *graph = cw_graph_create(s->runtime);
    launch(s, graph, "laplace", grid,
           CW_ARGS(cw_read(s->p, cw_halo(1)), cw_write(s->q, cw_same())));
    dot(s, graph, s->p, s->q, s->pq);
    launch(s, graph, "descend", grid,
           CW_ARGS(cw_update(s->x, cw_same()), cw_update(s->r, cw_same()), cw_read(s->p, cw_same()),
                   cw_read(s->q, cw_same()), cw_use(s->rr), cw_use(s->pq)));
    dot(s, graph, s->r, s->r, s->next_rr);
    launch(s, graph, "turn", grid,
           CW_ARGS(cw_update(s->p, cw_same()), cw_read(s->r, cw_same()), cw_use(s->rr),
                   cw_use(s->next_rr)));
    copy(graph, s->next_rr, s->rr);
    return graph;
}

/* Returns the number of iterations. */
static int solve(const solver *s)
{
    cw_graph *first = first_step(s);
    cw_graph *next = iteration(s);
    float rr = INFINITY;
    int count = 0;
    for (; count < MOST_ITERATIONS && rr > 1e-9F; count++) {
        cw_graph *graph = count ? next : first;
        if (cw_graph_submit(graph, NULL, NULL) != CW_OK ||
            cw_data_read(s->rr, cw_box_all(), &rr) != CW_OK) {
            fprintf(stderr, "%s%s\n", cw_graph_error(graph), cw_data_error(s->rr));
            return MOST_ITERATIONS;
        }
    }
    return cw_data_read(s->x, cw_box_all(), found) == CW_OK ? count : MOST_ITERATIONS;
}

static float wanted_at(int x, int y)
{
    return x < 0 || x >= WIDTH || y < 0 || y >= HEIGHT ? 0 : wanted[y][x];
}

int main(void)
{
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        wanted[i / WIDTH][i % WIDTH] = (float)(i * i % 17) / 16;
    }
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            right_side[y][x] = 4 * wanted[y][x] - wanted_at(x - 1, y) - wanted_at(x + 1, y) -
                               wanted_at(x, y - 1) - wanted_at(x, y + 1);
        }
    }

    solver s = {.runtime = cw_runtime_create(NULL)};
    s.program = cw_program_create(s.runtime, cw_program_params(.source = source));
    cw_size grid = cw_size2(WIDTH, HEIGHT);
    s.x = floats(&s, "x", grid, NULL);
    s.r = floats(&s, "r", grid, right_side);
    s.p = floats(&s, "p", grid, NULL);
    s.q = floats(&s, "q", grid, NULL);
    s.dots = floats(&s, "dots", cw_size1(HEIGHT), NULL);
    s.rr = floats(&s, "rr", cw_size1(1), NULL);
    s.next_rr = floats(&s, "next rr", cw_size1(1), NULL);
    s.pq = floats(&s, "pq", cw_size1(1), NULL);
    int iterations = solve(&s);
    cw_runtime_destroy(s.runtime);

    int wrong = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        wrong += !(fabsf(found[i / WIDTH][i % WIDTH] - wanted[i / WIDTH][i % WIDTH]) < 1e-3F);
    }
    printf("%d iterations; %d wrong elements\n", iterations, wrong);
    return iterations < MOST_ITERATIONS && wrong == 0 ? 0 : 1;
}
