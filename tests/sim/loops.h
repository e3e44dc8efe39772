/* Worlds in which stencils loop over grids, so that the core tiles them or staggers them. */
#ifndef TESTS_SIM_LOOPS_H
#define TESTS_SIM_LOOPS_H

#include "sim/world.h"

/* In some seeds, replaces the plan that has been drawn, and suits the machine to the new one. */
void draw_loops(world *w);

/* How often the user submits a graph now, without a pause. */
size_t roll_submissions(world *w);

/* Counts the launches that show such a treatment, as they are submitted. */
void count_overtaking(world *w, const cwi_command *command);

#endif
