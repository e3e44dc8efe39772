/* The tasks of a graph and the edges between them, as runs see them.
 *
 * A body is flat arrays that refer to each other by index, so that a task is small and a body is
 * copied in a few calls. It never changes while a run has it: a graph that is changed then goes on
 * with a copy. */
#ifndef CWI_GRAPH_BODY_H
#define CWI_GRAPH_BODY_H

#include "common/kinds.h"
#include "graph/object.h"
#include "region/pattern.h"

#define CWI_NONE UINT32_MAX

typedef enum cwi_task_kind {
    CWI_TASK_KERNEL,
    CWI_TASK_LIBRARY,
    CWI_TASK_HOST,
    CWI_TASK_COPY,
    CWI_TASK_FILL,
    CWI_TASK_FETCH /* also what a map is, and a launch over an empty range */
} cwi_task_kind;

/* One region of one argument. An argument's further regions come straight after its first. */
typedef struct cwi_access {
    cw_box box; /* bounds all that the whole task touches; without a pattern, exactly that */
    uint32_t use;
    uint32_t pattern; /* or CWI_NONE */
    uint32_t task;
    uint32_t next; /* the next access of the same data, or CWI_NONE */
    uint16_t position;
    uint16_t fact;        /* if it is derived: one of the kernel's accesses that it stands for */
    uint8_t mode;         /* a cw_mode; CW_AUTO is an update */
    bool is_final;        /* it writes borrowed data that no later task overwrites */
    bool may_be_blank;    /* what it reads starts at zero where it was never written */
    bool is_box : 1;      /* the whole task touches all of `box` */
    bool is_derived : 1;  /* from the kernel's source */
    bool is_vague : 1;    /* its index could not be followed exactly */
    bool is_between : 1;  /* each work-item reads only its row of `box`; see cwi_task_rows */
    bool is_preceded : 1; /* of a fused task: it does not fetch what earlier accesses write */
} cwi_access;

/* How a task sees data that stands in for a view of it: as an array that starts further in. */
typedef struct cwi_window {
    size_t offset;        /* in bytes */
    size_t element_bytes; /* 0 for no window */
    size_t size[3];       /* which gives the pitches */
    cw_box box;           /* the region, as it was declared */
    size_t bytes;         /* of the view */
    cw_box cover;         /* the box of the data that holds that region */
    bool is_bare;         /* the view was given without one */
} cwi_window;

/* One argument. */
typedef struct cwi_slot {
    uint8_t kind;       /* a cw_arg_kind */
    uint8_t type;       /* of a value */
    uint8_t image_rank; /* 0 for a pointer */
    bool as_integer : 1;
    bool is_bare : 1; /* data of a kernel, for which nothing was declared */
    uint32_t index;   /* data: its first access. A value or sampler: where it lies in `bytes`. */
    uint32_t bytes;   /* of a value or local memory. Data: where its window lies + 1, or 0. */
} cwi_slot;

/* What few tasks have. */
typedef struct cwi_functions {
    cw_task_function function;
    cw_task_callback on_done;
    void *user;
} cwi_functions;

typedef struct cwi_task {
    cw_kernel *kernel;
    cwi_device_set devices; /* that may run it */
    size_t range[3];
    uint32_t local[3]; /* all 0 leaves it to the driver */
    uint32_t name;     /* where it lies in `bytes`, or CWI_NONE */
    uint32_t origin;   /* likewise, if it has a global work offset */
    uint32_t functions;
    uint32_t first_slot;
    uint32_t first_access;
    uint32_t first_edge; /* of those that leave it */
    uint32_t predecessor_count;
    uint32_t split; /* CW_SPLIT_AUTO, or the number of parts */
    int priority;
    uint32_t values; /* a hash of its value arguments */
    uint16_t slot_count;
    uint16_t access_count;
    uint16_t rows;      /* the position + 1 of the argument that others are read between, or 0 */
    uint8_t kind;       /* a cwi_task_kind */
    uint8_t rank;       /* of the range */
    uint8_t split_axes; /* a bit for each axis of the range along which it may be cut */
    bool sums;          /* it has a reduction whose parts get private copies */
    bool takes_turns;   /* the boxes of its parts overlap, so they run one after the other */
    bool is_stale : 1;  /* a value has changed that its regions depend on */
    bool must_fuse : 1; /* its members cannot be launched in its place */
} cwi_task;

/* Stands between many tasks and many others that would each wait for all of them. It does nothing,
 * and has edges only from and to tasks. Edges number the joins from CWI_FIRST_JOIN. */
typedef struct cwi_join {
    uint32_t first_edge;
    uint32_t predecessor_count;
} cwi_join;

enum { CWI_FIRST_JOIN = 1 << 30 };

/* Of all the members of a fused task. */
enum { CWI_MOST_FUSED_ACCESSES = 128 };

typedef struct cwi_edge {
    unsigned to : 31;
    unsigned is_explicit : 1; /* so no data orders the commands, and `to` waits for completion */
    uint32_t next;
} cwi_edge;

/* One data, as this graph uses it. */
typedef struct cwi_use {
    cw_data *data;
    uint32_t first_access;
    uint32_t last_access;
    uint32_t last_write; /* if it is written */
    uint32_t access_count;
    bool written;
    bool is_input;   /* some of it is read before it is written */
    bool is_scratch; /* its contents end with each run */
} cwi_use;

/* A box that is read before any task of the graph has written it. */
typedef struct cwi_input {
    cw_box box;
    uint32_t access;
} cwi_input;

/* What messages call a task. */
typedef enum cwi_naming {
    CWI_BY_NUMBER_AND_NAME,
    CWI_BY_NAME,
    CWI_BY_DATA /* the one task of a read, write or map, which is not the user's */
} cwi_naming;

typedef struct cwi_body {
    atomic_size_t references;
    atomic_size_t pending_runs;
    _Atomic(struct cwi_body *) *shelf;
    CWI_ARRAY(cwi_task) tasks;
    CWI_ARRAY(cwi_slot) slots;
    CWI_ARRAY(cwi_access) accesses;
    CWI_ARRAY(cwi_pattern) patterns;
    CWI_ARRAY(cwi_edge) edges;
    CWI_ARRAY(cwi_join) joins;
    CWI_ARRAY(cwi_functions) functions;
    CWI_ARRAY(cwi_use) uses; /* retained */
    CWI_ARRAY(cwi_input) inputs;
    CWI_ARRAY(cw_kernel *) kernels; /* retained */
    CWI_ARRAY(char) bytes;          /* values and names */
    CWI_ARRAY(uint32_t) order; /* the vertices, sorted along the edges; empty if the tasks are */
    size_t footprint;          /* the bytes of all its data, with room for images of it */
    size_t largest;            /* the bytes of its largest data or image */
    uint64_t lineage; /* shared by the bodies of one graph that differ only in values; 0 unless all
                         tasks are launches */
    atomic_bool has_succeeded; /* some run of that lineage */
    cwi_naming naming;
    const char *data_name; /* for CWI_BY_DATA */

    /* A fused body stands for a graph's own, which it retains in place of the data and kernels. The
     * arguments of a fused task begin with those of its members. */
    struct cwi_body *origin;
    CWI_ARRAY(uint32_t) members; /* for each task, its first one there; and then their count */
} cwi_body;

/* A body that is done with is left on the shelf, for the next one to reuse its arrays: touching
 * fresh pages would otherwise take as long as all else in building a large graph. */
typedef _Atomic(cwi_body *) cwi_shelf;

cwi_body *cwi_body_create(cwi_shelf *shelf);
void cwi_shelf_clear(cwi_shelf *shelf);
cwi_body *cwi_body_copy(const cwi_body *body);
void cwi_body_release(cwi_body *body);

static inline const cwi_access *cwi_task_accesses(const cwi_body *body, const cwi_task *task)
{
    return task->access_count ? &body->accesses.items[task->first_access] : NULL;
}

static inline cw_data *cwi_access_data(const cwi_body *body, const cwi_access *access)
{
    return body->uses.items[access->use].data;
}

static inline const cwi_slot *cwi_access_slot(const cwi_body *body, const cwi_access *access)
{
    return &body->slots.items[body->tasks.items[access->task].first_slot + access->position];
}

static inline const cwi_window *cwi_slot_window(const cwi_body *body, const cwi_slot *data_slot)
{
    return data_slot->bytes ? (const void *)&body->bytes.items[data_slot->bytes - 1] : NULL;
}

static inline const cwi_functions *cwi_task_functions(const cwi_body *body, const cwi_task *task)
{
    return task->functions == CWI_NONE ? NULL : &body->functions.items[task->functions];
}

static inline bool cwi_task_needs_device(const cwi_task *task)
{
    return task->kind == CWI_TASK_KERNEL || task->kind == CWI_TASK_LIBRARY;
}

static inline bool cwi_task_is_transfer(const cwi_task *task)
{
    return task->kind == CWI_TASK_COPY || task->kind == CWI_TASK_FILL;
}

/* Tasks and then joins are the vertices of a body. */
static inline size_t cwi_vertex_count(const cwi_body *body)
{
    return body->tasks.count + body->joins.count;
}

static inline uint32_t cwi_edge_target(const cwi_body *body, const cwi_edge *edge)
{
    uint32_t to = edge->to;
    return to < CWI_FIRST_JOIN ? to : to - CWI_FIRST_JOIN + (uint32_t)body->tasks.count;
}

/* The edges of a vertex. */
static inline cwi_join cwi_vertex(const cwi_body *body, size_t vertex)
{
    if (vertex >= body->tasks.count) {
        return body->joins.items[vertex - body->tasks.count];
    }
    return (cwi_join){body->tasks.items[vertex].first_edge,
                      body->tasks.items[vertex].predecessor_count};
}

/* All the work-items of a task. */
static inline cw_box cwi_task_range(const cwi_task *task)
{
    return (cw_box){.rank = task->rank, .extent = {task->range[0], task->range[1], task->range[2]}};
}

/* The global id of its first work-item. Its range, its parts and its patterns all count from 0. */
static inline size_t cwi_task_origin(const cwi_body *body, const cwi_task *task, size_t axis)
{
    return task->origin == CWI_NONE ? 0 : ((const size_t *)&body->bytes.items[task->origin])[axis];
}

/* The body that the user made, and the tasks of it that one of this body stands for. */
static inline const cwi_body *cwi_body_origin(const cwi_body *body)
{
    return body->origin ? body->origin : body;
}

static inline const cwi_task *cwi_first_member(const cwi_body *body, const cwi_task *task)
{
    return body->origin ? &body->origin->tasks.items[body->members.items[task - body->tasks.items]]
                        : task;
}

static inline size_t cwi_member_count(const cwi_body *body, const cwi_task *task)
{
    const uint32_t *first = body->origin ? &body->members.items[task - body->tasks.items] : NULL;
    return first ? first[1] - first[0] : 1;
}

/* The member that has an argument, and its position there. */
const cwi_task *cwi_member_at(const cwi_body *body, const cwi_task *task, size_t *position);

/* As the user knows it; that of its first member. */
static inline cw_task cwi_task_number(const cwi_body *body, const cwi_task *task)
{
    return (cw_task)(cwi_first_member(body, task) - cwi_body_origin(body)->tasks.items) + 1;
}

const char *cwi_task_name(const cwi_body *body, const cwi_task *task);

/* The access that reads the starts of the task's rows. NULL if it has none, or writes them. */
const cwi_access *cwi_task_rows(const cwi_body *body, const cwi_task *task);

bool cwi_task_sums_floats(const cwi_body *body, const cwi_task *task);

/* Such as `task 3 "step"` and `task 3 "step", argument 2 (out)`. */
cwi_phrase cwi_task_phrase(const cwi_body *body, const cwi_task *task);
cwi_phrase cwi_argument_phrase(const cwi_body *body, const cwi_task *task, size_t position);

/* The source line of an access that is derived. */
cwi_phrase cwi_access_line(const cwi_body *body, const cwi_access *access);

/* Of two accesses of one data, by tasks with one range. */
static inline bool cwi_same_region(const cwi_access *a, const cwi_access *b)
{
    return a->pattern == b->pattern && cwi_box_contains(&a->box, &b->box) &&
           cwi_box_contains(&b->box, &a->box);
}

static inline cwi_grid cwi_access_grid(const cwi_body *body, const cwi_access *access)
{
    return (cwi_grid){&cwi_access_data(body, access)->whole, body->tasks.items[access->task].local};
}

static inline cwi_pattern cwi_access_pattern(const cwi_body *body, const cwi_access *access)
{
    return access->pattern == CWI_NONE
               ? cwi_fixed_pattern(&access->box, body->tasks.items[access->task].range)
               : body->patterns.items[access->pattern];
}

static inline bool cwi_access_follows(const cwi_body *body, const cwi_access *access,
                                      size_t launch_axis)
{
    return access->pattern != CWI_NONE &&
           cwi_pattern_follows(&body->patterns.items[access->pattern], launch_axis);
}

/* The disjoint boxes, none of them empty, that the work-items `items` touch. `items` starts and
 * ends on work-group boundaries. */
static inline size_t cwi_access_boxes(const cwi_body *body, const cwi_access *access,
                                      const cw_box *items, cw_box boxes[CWI_MAX_BOXES])
{
    const size_t *range = body->tasks.items[access->task].range;
    if (access->pattern != CWI_NONE &&
        (!access->is_box || items->extent[0] != range[0] || items->extent[1] != range[1] ||
         items->extent[2] != range[2])) {
        return cwi_pattern_boxes(&body->patterns.items[access->pattern],
                                 cwi_access_grid(body, access), items, boxes);
    }
    boxes[0] = access->box;
    return cwi_box_volume(&access->box) ? 1 : 0;
}

#endif
