/* What a finished command means for the parts of the core. */
#ifndef CWI_SCHED_COMPLETE_H
#define CWI_SCHED_COMPLETE_H

#include "sched/core.h"

/* Takes the rates of a device's link from the cost model. */
void cwi_recall_links(cwi_core *core, unsigned device);

/* Tells all whom a retired node concerns, and recycles it. */
void cwi_complete(cwi_core *core, cwi_node *node);

#endif
