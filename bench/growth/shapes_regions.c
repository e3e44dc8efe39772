/* The shapes that cut one array into many regions. */
#include "shapes.h"

static const size_t TILE = 8;

/* As near to a square as the number of tiles allows. */
typedef struct tiling {
    size_t count;
    size_t across;
    cw_size size;
    size_t values;
} tiling;

static tiling tiling_of(size_t count)
{
    size_t across = 1;
    for (size_t divisor = 2; divisor * divisor <= count; divisor++) {
        across = count % divisor == 0 ? divisor : across;
    }
    return (tiling){count, across, cw_size2(across * TILE, count / across * TILE),
                    count * TILE * TILE};
}

static cw_box tile_at(const tiling *grid, size_t tile)
{
    return cw_box2(tile % grid->across * TILE, tile / grid->across * TILE, TILE, TILE);
}

static cw_arg size_value(size_t value)
{
    return cw_u32((uint32_t)value);
}

/* Gives each element of the box its own position in the array. */
static void add_numbering(const machine *on, cw_graph *graph, cw_data *data, cw_box box)
{
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = on->kernels[NUMBER],
                              .range = cw_size2(box.extent[0], box.extent[1]),
                              .args = CW_ARGS(cw_write(data, cw_in(box)), size_value(box.origin[0]),
                                              size_value(box.origin[1]),
                                              size_value(cw_data_size(data).x))));
}

static cw_data *add_numbered_tiles(const machine *on, cw_graph *graph, const tiling *grid)
{
    cw_data *data = machine_array(on, grid->size);
    for (size_t tile = 0; tile < grid->count; tile++) {
        add_numbering(on, graph, data, tile_at(grid, tile));
    }
    return data;
}

/* Frees `values`. */
static void expect_numbered(const machine *on, uint32_t *values, size_t count, bool reversed)
{
    for (size_t at = 0; at < count; at++) {
        expect_value(on, values[at], reversed ? count - 1 - at : at);
    }
    free(values);
}

static void expect_eliminated(const machine *on, cw_data *matrix, size_t n)
{
    uint32_t *wanted = allocate(n * n, sizeof *wanted);
    for (size_t at = 0; at < n * n; at++) {
        wanted[at] = (uint32_t)at;
    }
    for (size_t k = 0; k < n; k++) {
        for (size_t y = k; y < n; y++) {
            for (size_t x = k + 1; x < n; x++) {
                wanted[y * n + x] += wanted[y * n + k] * wanted[k * n + x];
            }
        }
    }
    uint32_t *found = machine_read(matrix);
    for (size_t at = 0; at < n * n; at++) {
        expect_value(on, found[at], wanted[at]);
    }
    free(found);
    free(wanted);
}

/* Two tasks for each pivot, as in LU by rows: the rest of its row, and the corner past it. */
double shape_corners(const machine *on, size_t tasks)
{
    size_t n = tasks / 2 + 1;
    double start = cpu_milliseconds();
    cw_graph *graph = cw_graph_create(on->runtime);
    cw_data *matrix = machine_array(on, cw_size2(n, n));
    add_numbering(on, graph, matrix, cw_box2(0, 0, n, n));
    for (size_t task = 0; task < 2 * (n - 1); task++) {
        size_t k = task / 2;
        size_t rest = n - k - 1;
        bool is_corner = task % 2;
        cw_axis pivot = cw_fixed(k, 1);
        cw_axis across = cw_items(CW_X, 1, (int64_t)k + 1);
        cw_axis down = is_corner ? cw_items(CW_Y, 1, (int64_t)k + 1) : pivot;
        cw_region edges[] = {cw_at2(pivot, down), cw_at2(across, pivot)};
        cw_arg updated =
            cw_also_reads(cw_update(matrix, cw_at2(across, down)), edges, is_corner ? 2 : 1);
        cw_graph_add_kernel(
            graph,
            cw_task_params(.kernel = on->kernels[ELIMINATE],
                           .range = cw_size2(rest, is_corner ? rest : 1), .local = cw_size2(1, 1),
                           .args = CW_ARGS(updated, size_value(k + 1), size_value(k + is_corner),
                                           size_value(n))));
    }
    machine_run(graph);
    double spent = cpu_milliseconds() - start;

    expect_launches(on, 2 * n - 1);
    if (on->computes) {
        expect_eliminated(on, matrix, n);
    }
    return spent;
}

/* From an array that the host has written. */
double shape_copies(const machine *on, size_t tiles)
{
    tiling grid = tiling_of(tiles);
    cw_data *from = machine_numbered(on, grid.size);
    double start = cpu_milliseconds();
    cw_graph *graph = cw_graph_create(on->runtime);
    cw_data *to = machine_array(on, grid.size);
    for (size_t tile = 0; tile < tiles; tile++) {
        cw_region region = cw_in(tile_at(&grid, tile));
        cw_graph_add_copy(
            graph, cw_task_params(.args = CW_ARGS(cw_read(from, region), cw_write(to, region))));
    }
    machine_run(graph);
    double spent = cpu_milliseconds() - start;

    expect_numbered(on, machine_read(to), grid.values, false);
    return spent;
}

double shape_fills(const machine *on, size_t tiles)
{
    tiling grid = tiling_of(tiles);
    double start = cpu_milliseconds();
    cw_graph *graph = cw_graph_create(on->runtime);
    cw_data *data = machine_array(on, grid.size);
    for (size_t tile = 0; tile < tiles; tile++) {
        cw_arg written = cw_write(data, cw_in(tile_at(&grid, tile)));
        cw_graph_add_fill(graph, cw_task_params(.args = CW_ARGS(written, size_value(tile))));
    }
    machine_run(graph);
    double spent = cpu_milliseconds() - start;

    uint32_t *values = machine_read(data);
    for (size_t at = 0; at < grid.values; at++) {
        size_t tile = at / grid.size.x / TILE * grid.across + at % grid.size.x / TILE;
        expect_value(on, values[at], tile);
    }
    free(values);
    return spent;
}

/* On two devices, the tiles end up scattered between them. */
double shape_read_back(const machine *on, size_t tiles)
{
    tiling grid = tiling_of(tiles);
    double start = cpu_milliseconds();
    cw_graph *graph = cw_graph_create(on->runtime);
    cw_data *data = add_numbered_tiles(on, graph, &grid);
    machine_run(graph);
    uint32_t *values = machine_read(data);
    double spent = cpu_milliseconds() - start;

    expect_launches(on, tiles);
    expect_numbered(on, values, grid.values, false);
    return spent;
}

double shape_all_to_all(const machine *on, size_t tiles)
{
    tiling grid = tiling_of(tiles);
    double start = cpu_milliseconds();
    cw_graph *graph = cw_graph_create(on->runtime);
    cw_data *from = add_numbered_tiles(on, graph, &grid);
    cw_data *to = machine_array(on, grid.size);
    for (size_t tile = 0; tile < tiles; tile++) {
        cw_box box = tile_at(&grid, tile);
        cw_graph_add_kernel(
            graph,
            cw_task_params(.kernel = on->kernels[REVERSE], .range = cw_size2(TILE, TILE),
                           .args = CW_ARGS(cw_read(from, cw_whole()), cw_write(to, cw_in(box)),
                                           size_value(box.origin[0]), size_value(box.origin[1]),
                                           size_value(grid.size.x), size_value(grid.values - 1))));
    }
    machine_run(graph);
    double spent = cpu_milliseconds() - start;

    expect_launches(on, 2 * tiles);
    expect_numbered(on, machine_read(to), grid.values, true);
    return spent;
}
