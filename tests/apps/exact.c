/* The closest declarations for the kernels of bench/apps, as a reference for what is derived. */
#include "exact.h"

enum { TILE = 16 };

static void declare(exact_launch *launch, size_t position, cw_mode mode, cw_region region)
{
    launch->args[position] = cw_access(launch->args[position].data, mode, region);
}

/* Of the first argument. */
static void also_read(exact_launch *launch, cw_region region)
{
    size_t count = launch->args[0].read_count;
    launch->further[count] = region;
    launch->args[0] = cw_also_reads(launch->args[0], launch->further, count + 1);
}

static int64_t integer(const exact_launch *launch, size_t position)
{
    int32_t value = 0;
    memcpy(&value, launch->args[position].scalar, sizeof value);
    return value;
}

static cw_region one_before(unsigned axis)
{
    cw_region region = cw_same();
    region.axes[axis] = cw_halo_before(cw_item(axis), 1);
    return region;
}

static cw_region one_after(unsigned axis)
{
    cw_region region = cw_same();
    region.axes[axis] = cw_halo_after(cw_item(axis), 1);
    return region;
}

void declare_product(exact_launch *launch)
{
    declare(launch, 0, CW_READ, cw_at2(cw_all(), cw_item(CW_Y)));
    declare(launch, 1, CW_READ, cw_at2(cw_item(CW_X), cw_all()));
    declare(launch, 2, CW_UPDATE, cw_same());
}

void declare_fields(exact_launch *launch)
{
    enum { UPDATE_EY, UPDATE_EX, UPDATE_HZ };
    declare(launch, 0, CW_UPDATE, cw_same());
    if (launch->kernel == UPDATE_HZ) {
        declare(launch, 1, CW_READ, one_after(CW_X));
        declare(launch, 2, CW_READ, one_after(CW_Y));
    } else {
        declare(launch, 1, CW_READ, one_before(launch->kernel == UPDATE_EX ? CW_X : CW_Y));
    }
}

/* The corner past a pivot of that side, from the pivot's row and column. */
static void declare_corner(exact_launch *launch, int64_t first, int64_t side)
{
    cw_axis pivot = cw_fixed((size_t)first, (size_t)side);
    cw_axis across = cw_items(CW_X, 1, first + side);
    cw_axis down = cw_items(CW_Y, 1, first + side);
    declare(launch, 0, CW_UPDATE, cw_at2(across, down));
    also_read(launch, cw_at2(across, pivot));
    also_read(launch, cw_at2(pivot, down));
}

void declare_lu_rows(exact_launch *launch)
{
    enum { SCALE_ROW, ELIMINATE };
    int64_t k = integer(launch, 1);
    if (launch->kernel == ELIMINATE) {
        declare_corner(launch, k, 1);
        return;
    }
    cw_axis pivot = cw_fixed((size_t)k, 1);
    declare(launch, 0, CW_UPDATE, cw_at2(cw_items(CW_X, 1, k + 1), pivot));
    also_read(launch, cw_at2(pivot, pivot));
}

void declare_lu_tiles(exact_launch *launch)
{
    enum { FACTOR_PIVOT, SOLVE_EDGES, UPDATE_CORNER };
    int64_t first = integer(launch, 1);
    cw_axis pivot = cw_fixed((size_t)first, TILE);
    cw_axis onward = cw_group(CW_X, TILE, first + TILE);
    if (launch->kernel == FACTOR_PIVOT) {
        declare(launch, 0, CW_UPDATE, cw_at2(pivot, pivot));
    } else if (launch->kernel == SOLVE_EDGES) {
        declare(launch, 0, CW_UPDATE, cw_at2(onward, pivot));
        also_read(launch, cw_at2(pivot, pivot));
        launch->further[1] = cw_at2(pivot, onward);
        launch->args[0] = cw_also_writes(launch->args[0], &launch->further[1], 1);
    } else {
        declare_corner(launch, first, TILE);
    }
}

void declare_stencil(exact_launch *launch)
{
    cw_region pillar = cw_at3(cw_item(CW_X), cw_item(CW_Y), cw_all());
    declare(launch, 0, CW_READ, cw_widen(pillar, 1));
    declare(launch, 1, CW_READ, pillar);
    declare(launch, 2, CW_WRITE, pillar);
}

/* A tile reads the row above it, with the corner, and the column to its left. */
void declare_alignment(exact_launch *launch)
{
    int64_t left = integer(launch, 3) * TILE;
    int64_t top = integer(launch, 2) * TILE - left;
    cw_axis columns = cw_group(CW_X, TILE, left + 1);
    cw_axis rows = cw_backward(cw_group(CW_X, TILE, top + 1));
    declare(launch, 0, CW_UPDATE, cw_at2(columns, rows));
    also_read(launch, cw_at2(cw_halo_before(columns, 1), cw_halo_before(rows, 1)));
    declare(launch, 1, CW_READ, cw_at2(columns, rows));
}

void declare_search(exact_launch *launch)
{
    enum { EXPAND, VISIT };
    if (launch->kernel == EXPAND) {
        declare(launch, 0, CW_READ, one_after(CW_X));
        declare(launch, 1, CW_READ, cw_whole());
        declare(launch, 2, CW_READ, cw_same());
        declare(launch, 3, CW_UPDATE, cw_whole());
    } else {
        declare(launch, 0, CW_READ, cw_same());
        declare(launch, 1, CW_UPDATE, cw_same());
        declare(launch, 2, CW_UPDATE, cw_whole());
    }
}

void declare_kmeans(exact_launch *launch)
{
    declare(launch, 0, CW_READ, cw_at2(cw_all(), cw_item(CW_X)));
    declare(launch, 1, CW_READ, cw_whole());
    declare(launch, 2, CW_WRITE, cw_same());
}

void declare_diffusion(exact_launch *launch)
{
    enum { SUM_ROWS, SUM_IMAGE, FIND_RATES, DIFFUSE };
    cw_region row = cw_at2(cw_all(), cw_group(CW_X, 1, 0));
    if (launch->kernel == SUM_ROWS) {
        declare(launch, 0, CW_READ, row);
        declare(launch, 1, CW_WRITE, row);
    } else if (launch->kernel == SUM_IMAGE) {
        declare(launch, 0, CW_READ, cw_whole());
        declare(launch, 1, CW_WRITE, cw_whole());
        declare(launch, 2, CW_WRITE, cw_whole());
    } else if (launch->kernel == FIND_RATES) {
        declare(launch, 0, CW_READ, cw_halo(1));
        for (size_t position = 1; position <= 5; position++) {
            declare(launch, position, CW_WRITE, cw_same());
        }
    } else {
        declare(launch, 0, CW_UPDATE, cw_same());
        for (size_t position = 1; position <= 4; position++) {
            declare(launch, position, CW_READ, cw_same());
        }
        declare(launch, 5, CW_READ,
                cw_at2(cw_halo_after(cw_item(CW_X), 1), cw_halo_after(cw_item(CW_Y), 1)));
    }
}

void declare_sparse(exact_launch *launch)
{
    declare(launch, 0, CW_READ, one_after(CW_X));
    declare(launch, 1, CW_READ, cw_whole());
    declare(launch, 2, CW_READ, cw_whole());
    declare(launch, 3, CW_READ, cw_same());
    declare(launch, 4, CW_READ, cw_whole());
    declare(launch, 5, CW_WRITE, cw_same());
}
