/* Two grids on a rig, launches over them, and what running those one at a time gives. */
#ifndef TESTS_SIM_GRIDS_H
#define TESTS_SIM_GRIDS_H

#include "sim/rig.h"

enum { GRID_WIDTH = 16, GRID_HEIGHT = 2048, GRID_ELEMENTS = GRID_WIDTH * GRID_HEIGHT };
enum { GRID_BYTES = GRID_ELEMENTS * sizeof(uint32_t), GRID_ROW_BYTES = GRID_BYTES / GRID_HEIGHT };

typedef struct grids {
    rig *rig;
    cw_data *data[2]; /* the first is a ramp, and the second is unwritten */
    uint32_t (*expected)[GRID_ELEMENTS];
} grids;

/* Opens the rig too. There is one pair of expected grids at a time. */
grids grids_open(rig *r);

/* An even number of steps, from the first grid to the second and back. */
void grids_add_steps(const grids *g, cw_graph *graph, size_t steps);
void grids_expect_steps(const grids *g, size_t steps);

/* The two halves of each of those. */
void grids_add_step(const grids *g, cw_graph *graph, size_t from);
void grids_expect_step(const grids *g, size_t from);

void assert_grid(const grids *g, size_t which);

#endif
