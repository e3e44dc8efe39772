/* LU factorisation in tiles: for each pivot tile two narrow launches and a wide one. */
#include "lu.h"

extern const char lu_tiles_source[];
enum { FACTOR_PIVOT, SOLVE_EDGES, UPDATE_CORNER };

static const size_t TILE = 16;

static void run(void *result)
{
    size_t n = lu_order();
    cw_data *matrix = lu_upload();
    for (size_t first = 0; first < n; first += TILE) {
        cw_arg origin = cw_i32((int32_t)first);
        cw_arg order = cw_i32((int32_t)n);
        app_launch(FACTOR_PIVOT, cw_size1(TILE), cw_size1(TILE),
                   CW_ARGS(cw_use(matrix), origin, order));
        size_t rest = n - first - TILE;
        if (!rest) {
            break;
        }
        app_launch(SOLVE_EDGES, cw_size1(2 * rest), cw_size1(2 * TILE),
                   CW_ARGS(cw_use(matrix), origin, order));

        app_launch(UPDATE_CORNER, cw_size2(rest, rest), cw_size2(TILE, TILE),
                   CW_ARGS(cw_use(matrix), origin, order));
    }
    app_read(matrix, result);
}

const app lu_tiles_app = {
    .name = "lu-tiles",
    .title = "LU in tiles of 16, 2048 x 2048",
    .source = lu_tiles_source,
    .kernels = {"factor_pivot", "solve_edges", "update_corner"},
    .result_type = CW_F32,
    .prepare = lu_prepare,
    .run = run,
    .reference = lu_reference,
};
