/* The rows of the benchmark: each application, with its contenders and its target. */
#include "rows.h"

extern const app product_app, fields_app, lu_rows_app, lu_tiles_app, stencil_app, alignment_app,
    search_app, kmeans_app, diffusion_app, sparse_app, feedback_app, resubmit_app, skewed_app;

const row rows[ROW_COUNT] = {
    {&product_app, ROW_APPLICATION, 1.1},   {&fields_app, ROW_APPLICATION, 1.1},
    {&lu_rows_app, ROW_APPLICATION, 1.1},   {&lu_tiles_app, ROW_APPLICATION, 1.1},
    {&stencil_app, ROW_APPLICATION, 1.1},   {&alignment_app, ROW_APPLICATION, 1.1},
    {&search_app, ROW_APPLICATION, 1.1},    {&kmeans_app, ROW_APPLICATION, 1.1},
    {&diffusion_app, ROW_APPLICATION, 1.1}, {&sparse_app, ROW_APPLICATION, 1.1},
    {&feedback_app, ROW_LOOP, 1.15},        {&resubmit_app, ROW_LOOP, 1.1},
    {&skewed_app, ROW_SUB_DEVICES, 3.4},
};

size_t row_entrants(const row *of, const char *device, entrant entrants[MAX_ENTRANTS])
{
    if (of->kind == ROW_SUB_DEVICES) {
        entrants[BASELINE] = (entrant){"one", &on_clweave, {"cpu/4", .first_only = true}};
        entrants[OURS] = (entrant){"four", &on_clweave, {.list = "cpu/4"}};
        return 2;
    }
    entrants[BASELINE] = (entrant){"plain", &on_opencl, {.list = device}};
    entrants[OURS] = (entrant){"clweave", &on_clweave, {.list = device}};
    entrants[OURS_BY_DEFAULT] = (entrant){"default", &on_clweave, {.list = NULL}};
    return of->kind == ROW_APPLICATION ? 3 : 2;
}
