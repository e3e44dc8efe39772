/* Where along an axis the work of a kernel lies, as its split launches show. Places are fractions
 * of the range, and work is a fraction of the launch's. */
#ifndef CWI_SCHED_COST_PROFILE_H
#define CWI_SCHED_COST_PROFILE_H

#include "sched/cost/cost.h"

/* Each is the other's inverse. `cost` may be NULL. */
double cwi_work_before(const cwi_cost *cost, unsigned axis, double place);
double cwi_place_after(const cwi_cost *cost, unsigned axis, double work);

typedef struct cwi_timed_part {
    uint64_t model; /* of its device */
    double from;
    double to;
    double seconds;
} cwi_timed_part;

/* Takes all the parts of one launch, in order. */
void cwi_profile_learn(cwi_cost *cost, unsigned axis, const cwi_timed_part *parts, size_t count);

#endif
