/* The applications of the benchmark, with a quarter of their data as the budget. Each result is
 * also checked against the host's. */
#include "apps/cramped.h"
#include "support/test.h"

extern const app product_app, fields_app, lu_rows_app, lu_tiles_app, stencil_app, alignment_app,
    search_app, kmeans_app, diffusion_app, sparse_app;

enum { LIMIT_SECONDS = 200 };

static cramped_outcome outcome_of(const app *program)
{
    cramped_outcome found = cramped_run(&(cramped_trial){program, "cpu", true, 1, LIMIT_SECONDS});
    if (found.failure) {
        fail_msg("%s: %s", program->name, found.failure);
    }
    return found;
}

/* It moves its data no more than `times` over. */
static void assert_fits(const app *program, size_t times)
{
    cramped_outcome found = outcome_of(program);
    assert_string_equal(found.refusal, "");
    assert_true(found.is_equal);
    assert_in_range(found.peak_bytes, 1, found.data_bytes / CRAMPED_SHARE);
    assert_in_range(found.moved_bytes, found.roomy_moved_bytes, times * found.data_bytes);
}

static void assert_refused(const app *program, const char *cause)
{
    cramped_outcome found = outcome_of(program);
    assert_outcome(found.refusal[0] ? CW_ERROR_TOO_LARGE : CW_OK, CW_ERROR_TOO_LARGE, found.refusal,
                   "does not fit", cause);
}

TEST(a_matrix_product_runs_in_tiles)
{
    assert_fits(&product_app, 4);
}

TEST(three_field_updates_run)
{
    assert_fits(&fields_app, 18);
}

TEST(lu_by_rows_holds_its_pivot_row_and_column)
{
    assert_fits(&lu_rows_app, 42);
}

TEST(lu_in_tiles_holds_its_edges)
{
    assert_fits(&lu_tiles_app, 7);
}

TEST(a_stencil_holds_some_rows_of_each_layer)
{
    assert_fits(&stencil_app, 6);
}

TEST(a_wavefront_runs)
{
    assert_fits(&alignment_app, 2);
}

TEST(k_means_runs)
{
    assert_fits(&kmeans_app, 4);
}

TEST(a_diffusion_filter_runs)
{
    assert_fits(&diffusion_app, 8);
}

TEST(a_search_that_scatters_is_refused_for_that)
{
    assert_refused(&search_app, "depends on data");
}

TEST(a_sparse_product_that_gathers_is_refused_for_that)
{
    assert_refused(&sparse_app, "depends on data");
}
