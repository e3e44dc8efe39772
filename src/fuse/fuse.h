/* Fusion: rewrites a graph's body so that consecutive launches are one task.
 *
 * It works on the submitting thread, outside the core's lock. The core treats such a task as any
 * other, but for launching its members in turn for as long as their kernel is not built. */
#ifndef CWI_FUSE_FUSE_H
#define CWI_FUSE_FUSE_H

#include "backend/backend.h"
#include "graph/graph.h"

typedef enum cwi_fuse_mode {
    CWI_FUSE_OFF,
    CWI_FUSE_PLANNED, /* it says what would fuse, and builds nothing */
    CWI_FUSE_WHERE_IT_PAYS,
    CWI_FUSE_EAGERLY /* each submission waits for all of its kernels, and none is dropped */
} cwi_fuse_mode;

/* A runtime's fused kernels. */
typedef struct cwi_fuser cwi_fuser;

/* NULL if there is no memory. */
cwi_fuser *cwi_fuser_create(cwi_backend *backend, cwi_fuse_mode mode, const cwi_log *log);

/* Waits for the build that is under way. No body is left. It takes NULL. */
void cwi_fuser_destroy(cwi_fuser *fuser);

/* What a pattern must have cost, in seconds that fusing would have saved, before it is built. */
void cwi_fuser_set_price(cwi_fuser *fuser, double seconds);

/* Blocks until all builds that have been asked for have ended. */
void cwi_fuser_await(cwi_fuser *fuser);

/* For each submission of a sealed graph: the body to run instead of its own, which the graph holds;
 * or NULL. A lack of memory only leaves it unfused. */
cwi_body *cwi_fuse(cwi_fuser *fuser, cw_graph *graph);

/* After that: a cwi_unfused for each task of the graph, to be freed. NULL if there is no memory. */
uint8_t *cwi_fuse_reasons(cwi_fuser *fuser, cw_graph *graph);

/* Fills in what a task's plan says of fusion. False if there is no memory. */
bool cwi_fuse_explain(cwi_fuser *fuser, cw_graph *graph, uint32_t task, cw_task_plan *plan);

/* Frees what the graph has gained here. */
void cwi_fuse_forget(cw_graph *graph);

#endif
