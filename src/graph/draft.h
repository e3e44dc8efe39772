/* The steps of adding a task. Each returns false after it has recorded a mistake in the graph,
 * which then never runs, so nothing is rolled back. */
#ifndef CWI_GRAPH_DRAFT_H
#define CWI_GRAPH_DRAFT_H

#include "graph/graph.h"

typedef struct cwi_draft {
    cw_graph *graph;
    cwi_body *body;
    cwi_task *task;
    uint32_t index;
    size_t position;           /* the argument at hand, or CWI_NO_POSITION */
    cw_box asked;              /* the range before it was rounded up */
    bool has_local;            /* the user or the kernel gave the work-group size */
    size_t local_bytes;        /* of its local arguments */
    const cwi_window *windows; /* NULL unless the task stands for one on views */
    const cw_data *rows;       /* that some arguments are read between */
    uint8_t apart_axes;        /* of all its bare arguments, as they were derived */
    uint8_t woven_axes;
} cwi_draft;

#define CWI_NO_POSITION SIZE_MAX

cwi_draft cwi_draft_of(cw_graph *graph, size_t index);

/* These record the mistake, naming the task and the argument at hand, and return false. */
bool cwi_reject(cwi_draft *draft, const char *format, ...) CWI_PRINTF(2);
bool cwi_reject_memory(cwi_draft *draft);

/* Passes on the failure of a handle, and rejects one of another runtime. */
bool cwi_draft_accepts(cwi_draft *draft, const cwi_object *object, const char *what);

/* Reserves zeroed room in the body's `bytes`. */
bool cwi_draft_reserve(cwi_draft *draft, size_t bytes, uint32_t *offset);

/* range.c: the range and the work-group size. */
bool cwi_draft_range(cwi_draft *draft, const cw_task_params *params);

/* argument.c: all the arguments, or new values for some. */
bool cwi_draft_arguments(cwi_draft *draft, cw_args args);
bool cwi_draft_values(cwi_draft *draft, size_t first, cw_args values);

/* declared.c: one region of the argument at hand. */
bool cwi_draft_access(cwi_draft *draft, cw_data *data, cw_mode mode, const cw_region *region);

/* between.c: an argument that is read between rows, and then the argument that has those. */
bool cwi_draft_between(cwi_draft *draft, const cw_arg *arg, const cwi_slot *slot);
bool cwi_draft_rows(cwi_draft *draft);

/* access.c: the task's accesses, which are linked to their data once they are final. */
uint32_t cwi_graph_find_use(const cw_graph *graph, const cw_data *data); /* or CWI_NONE */
bool cwi_draft_use(cwi_draft *draft, cw_data *data, uint32_t *use);
bool cwi_draft_intern(cwi_draft *draft, const cwi_pattern *pattern, uint32_t *index);
bool cwi_draft_append(cwi_draft *draft, const cwi_access *access);
void cwi_draft_link(cwi_draft *draft);

/* derived.c: what the kernel's source says of them. */
bool cwi_draft_derive(cwi_draft *draft);

/* refresh.c: before some of its values are replaced. */
bool cwi_draft_expect_values(cwi_draft *draft, size_t first, size_t count);

/* explain.c */
void cwi_explanation_free(struct cwi_explanation *explanation);

/* eligible.c: the devices that can run the task. */
bool cwi_draft_devices(cwi_draft *draft, const cw_task_params *params);

/* splittable.c: the axes along which it may be cut. */
bool cwi_draft_split(cwi_draft *draft, size_t split);

/* infer.c: the edges that its accesses imply. */
bool cwi_draft_infer(cwi_draft *draft);
bool cwi_body_add_edge(cwi_body *body, uint32_t from, uint32_t to, bool is_explicit);
void cwi_graph_mark_final(cw_graph *graph);
void cwi_graph_clear_frontiers(cw_graph *graph);

#endif
