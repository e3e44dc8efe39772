/* What the cost model knows a task by, and how much of a device it occupies. */
#ifndef CWI_SCHED_COST_TASK_COST_H
#define CWI_SCHED_COST_TASK_COST_H

#include "graph/body.h"
#include "sched/cost/cost.h"

/* The device; for NULL, what stands for the host's workers. */
const cw_device *cwi_cost_device(const cw_device *device);
cwi_cost *cwi_task_cost(cwi_costs *costs, const cwi_body *body, const cwi_task *task);

/* The size that the cost model knows the work by: what it would be if the work were even. */
double cwi_task_size(const cwi_cost *cost, const cwi_body *body, const cwi_task *task,
                     const cw_box *items);

typedef enum cwi_novelty {
    CWI_FAMILIAR,
    CWI_RECURRING, /* its scalars keep coming, so it is worth timing */
    CWI_CHANGED    /* they had long been others, so it may take any time */
} cwi_novelty;

/* Call it once a launch. */
cwi_novelty cwi_task_novelty(cwi_cost *cost, const cwi_task *task);

/* cwi_cost_learn, for the task's cost or a new one for its scalars. */
bool cwi_task_learn(cwi_costs *costs, const cwi_body *body, const cwi_task *task,
                    const cw_device *device, const cw_box *items, double seconds, double now);

size_t cwi_group_count(const cw_device *device, const cwi_task *task, const cw_box *items);

/* Over how many queues such launches are spread. */
unsigned cwi_spread(const cw_device *device, const cwi_task *task, const cw_box *items,
                    double seconds);

#endif
