/* LU factorisation a row at a time: thousands of short launches on a corner that shrinks. */
#include "lu.h"

extern const char lu_rows_source[];
enum { SCALE_ROW, ELIMINATE };

static void run(void *result)
{
    size_t n = lu_order();
    cw_data *matrix = lu_upload();
    for (size_t k = 0; k + 1 < n; k++) {
        size_t rest = n - k - 1;
        app_launch(SCALE_ROW, cw_size1(rest), cw_size1(256),
                   CW_ARGS(cw_use(matrix), cw_i32((int32_t)k), cw_i32((int32_t)n)));
        app_launch(ELIMINATE, cw_size2(rest, rest), cw_size2(32, 8),
                   CW_ARGS(cw_use(matrix), cw_i32((int32_t)k), cw_i32((int32_t)n)));
    }
    app_read(matrix, result);
}

const app lu_rows_app = {
    .name = "lu-rows",
    .title = "LU by rows, 2048 x 2048, shrinking regions",
    .source = lu_rows_source,
    .kernels = {"scale_row", "eliminate"},
    .result_type = CW_F32,
    .prepare = lu_prepare,
    .run = run,
    .reference = lu_reference,
};
