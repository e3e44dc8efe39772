/* Lets the simulated machine of sim/rig.h fuse: its kernels get Clang's listing, and a fused one is
 * carried out from its recipe. */
#ifndef TESTS_FUSE_SIMULATED_H
#define TESTS_FUSE_SIMULATED_H

#include "sim/rig.h"

/* As a rig's `prepare`, for one rig at a time. Its builds are held back. */
void simulate_fusion(rig *r);

/* Lets them go on from now, and waits for those that have been asked for. */
void finish_builds(const rig *r);

#endif
