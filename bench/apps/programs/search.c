/* Breadth-first search: at each level the host clears a flag, launches twice and reads the flag. */
#include "apps/app.h"

extern const char search_source[];
enum { EXPAND, VISIT };
enum { LEAST_DEGREE = 2, GREATEST_DEGREE = 10 };

static size_t nodes;
static size_t edges;
static uint32_t *edge_starts;
static uint32_t *edge_targets;
static int32_t *first_depths;
static uint8_t *first_reached;

static size_t prepare(bool quick)
{
    nodes = quick ? 1024 : 1 << 20;
    edge_starts = allocate(nodes + 1, sizeof *edge_starts);
    edge_targets = allocate(nodes * GREATEST_DEGREE, sizeof *edge_targets);
    first_depths = allocate(nodes, sizeof *first_depths);
    first_reached = allocate(nodes, sizeof *first_reached);
    for (size_t node = 0; node < nodes; node++) {
        size_t end = edges + LEAST_DEGREE + app_random_below(GREATEST_DEGREE - LEAST_DEGREE + 1);
        while (edges < end) {
            edge_targets[edges++] = app_random_below(nodes);
        }
        edge_starts[node + 1] = (uint32_t)edges;
        first_depths[node] = node == 0 ? 0 : -1;
        first_reached[node] = node == 0;
    }
    return nodes;
}

static void run(void *result)
{
    cw_size all = cw_size1(nodes);
    cw_data *starts = app_array_from("starts", CW_I32, cw_size1(nodes + 1), edge_starts);
    cw_data *targets = app_array_from("targets", CW_I32, cw_size1(edges), edge_targets);
    cw_data *depths = app_array_from("depths", CW_I32, all, first_depths);
    cw_data *reached = app_array_from("reached", CW_U8, all, first_reached);
    cw_data *flag = app_array("grew", CW_I32, cw_size1(1));
    for (int32_t level = 0, grew = 1; grew; level++) {
        app_write(flag, &(int32_t){0});
        app_launch(EXPAND, all, cw_size1(256),
                   CW_ARGS(cw_use(starts), cw_use(targets), cw_use(depths), cw_use(reached),
                           cw_i32(level)));
        app_launch(VISIT, all, cw_size1(256),
                   CW_ARGS(cw_use(reached), cw_use(depths), cw_use(flag), cw_i32(level)));
        app_read(flag, &grew);
    }
    app_read(depths, result);
}

static void reference(void *result)
{
    int32_t *depths = memcpy(result, first_depths, nodes * sizeof *depths);
    uint32_t *queue = allocate(nodes, sizeof *queue);
    for (size_t head = 0, tail = 1; head < tail; head++) {
        uint32_t node = queue[head];
        for (size_t edge = edge_starts[node]; edge < edge_starts[node + 1]; edge++) {
            if (depths[edge_targets[edge]] < 0) {
                depths[edge_targets[edge]] = depths[node] + 1;
                queue[tail++] = edge_targets[edge];
            }
        }
    }
    free(queue);
}

const app search_app = {
    .name = "search",
    .title = "Breadth-first search of a million nodes, a flag read at each level",
    .source = search_source,
    .kernels = {"expand", "visit"},
    .is_irregular = true,
    .result_type = CW_I32,
    .prepare = prepare,
    .run = run,
    .reference = reference,
};
