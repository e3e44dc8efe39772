/* Random graphs, as plain descriptions that a test can both hand to the library and reason about.
 *
 * All data holds 32-bit words. Every task ends with two values: a salt, which may change between
 * runs, and a description that lets its body find out what it declared. */
#ifndef TESTS_SUPPORT_PLAN_H
#define TESTS_SUPPORT_PLAN_H

#include "support/dice.h"

#include <clweave/clweave.h>

enum {
    PLAN_MAX_DATA = 8,
    PLAN_MAX_GRAPHS = 3,
    PLAN_MAX_TASKS = 64, /* in all graphs together */
    PLAN_MAX_ACCESSES = 3,
    PLAN_MAX_FURTHER_READS = 2,
    PLAN_MAX_ELEMENTS = 1024
};

typedef enum plan_origin { PLAN_UNWRITTEN, PLAN_INITIALISED, PLAN_BORROWED } plan_origin;

typedef struct plan_data {
    plan_origin origin;
    bool read_only;
    bool misaligned; /* borrowed, and unfit for work in place */
    unsigned rank;
    size_t size[3];
    size_t channels;
} plan_data;

typedef struct plan_access {
    size_t data;
    cw_mode mode;   /* never CW_AUTO */
    bool automatic; /* declared with cw_use */
    bool twin;      /* a read of the very region that the next access writes */
    cw_region region;
    cw_region further[PLAN_MAX_FURTHER_READS];
    size_t further_count;
} plan_access;

typedef enum plan_kind {
    PLAN_KERNEL,
    PLAN_HOST,
    PLAN_LIBRARY,
    PLAN_COPY,
    PLAN_FILL,
    PLAN_FETCH
} plan_kind;

/* A kernel's data parameters: inputs first. */
typedef struct plan_shape {
    const char *name;
    size_t inputs;
    size_t outputs;
    unsigned image_rank[PLAN_MAX_ACCESSES]; /* 0 for a pointer */
} plan_shape;

enum { PLAN_SHAPE_COUNT = 7 };
extern const plan_shape plan_shapes[PLAN_SHAPE_COUNT];

/* A box of work-items. */
typedef struct plan_part {
    size_t offset[3];
    size_t extent[3];
} plan_part;

typedef struct plan_task {
    plan_kind kind;
    size_t shape; /* of a kernel */
    plan_access accesses[PLAN_MAX_ACCESSES];
    size_t access_count;

    unsigned rank;
    plan_part whole; /* the range, rounded up; one work-item if this is no kernel */
    size_t asked_range[3];
    size_t local[3]; /* all 0 if none is given */
    size_t split;

    uint64_t devices; /* 0 for any */
    cw_device_kind device_kind;
    int priority;
    bool has_callback;
    bool fills_each_channel;
    uint64_t after;  /* explicit edges from earlier tasks of its graph */
    uint64_t before; /* and to earlier ones */
} plan_task;

typedef struct plan_graph {
    size_t first_task;
    size_t task_count;
} plan_graph;

/* What a plan may contain. Sets of devices are masks by position. */
typedef struct plan_limits {
    size_t elements; /* of one data, and work-items of one launch */
    size_t tasks;    /* of one graph */

    /* Also draws what only a simulation can judge: launches that read what they write elsewhere,
     * reads of unwritten data, and library tasks. */
    bool simulated;

    /* Draws large data, and only launches that can stream through a small device in slices. */
    bool streaming;

    uint64_t devices;
    uint64_t cpus;
    uint64_t gpus;
    uint64_t able[PLAN_SHAPE_COUNT]; /* where each kernel can run */
    bool unsplittable[PLAN_SHAPE_COUNT];
} plan_limits;

typedef struct plan {
    plan_limits limits;
    plan_data data[PLAN_MAX_DATA];
    size_t data_count;
    plan_task tasks[PLAN_MAX_TASKS];
    size_t task_count;
    plan_graph graphs[PLAN_MAX_GRAPHS];
    size_t graph_count;
} plan;

static inline size_t volume_of(const size_t extent[3])
{
    return extent[0] * extent[1] * extent[2];
}

static inline size_t plan_words(const plan_data *data)
{
    return volume_of(data->size) * data->channels;
}

static inline cw_box plan_whole_box(const plan_data *data)
{
    return (cw_box){.rank = data->rank, .extent = {data->size[0], data->size[1], data->size[2]}};
}

static inline bool plan_reduces(const plan_access *access)
{
    return access->mode >= CW_REDUCE_SUM;
}

static inline uint32_t plan_reduce(cw_mode operation, uint32_t a, uint32_t b)
{
    if (operation == CW_REDUCE_SUM) {
        return a + b;
    }
    return (operation == CW_REDUCE_MIN) == (b < a) ? b : a;
}

/* ---- plan_draw.c ---- */

/* Unless `limits` says simulated, the graphs read only what is defined when they are first run in
 * order. */
void plan_draw(plan *out, const plan_limits *limits, dice *source);

cw_box plan_draw_box(const plan_data *data, dice *source);

/* Where a kernel or library task may run. */
uint64_t plan_allowed_devices(const plan *of, const plan_task *task);

/* ---- plan_spans.c ---- */

/* Runs of consecutive elements of one data. They do not overlap. */
typedef struct plan_spans {
    size_t count;
    struct {
        uint32_t first;
        uint32_t end;
    } items[PLAN_MAX_ELEMENTS];
} plan_spans;

/* Visits each element of `spans`; with `channels` above 1, each word. */
#define FOR_EACH_WORD(word, spans, channels)                                                       \
    for (size_t span_ = 0; span_ < (spans)->count; span_++)                                        \
        for (size_t word = (spans)->items[span_].first * (size_t)(channels),                       \
                    end_ = (spans)->items[span_].end * (size_t)(channels);                         \
             (word) < end_; (word)++)

/* The elements that the work-items of `part` touch. */
void plan_touched(plan_spans *out, const plan_data *data, const cw_region *region,
                  const plan_task *task, const plan_part *part);

/* The same for the whole launch, with a diagonal widened to its box, as the library may do. */
void plan_covered(plan_spans *out, const plan_data *data, const cw_region *region,
                  const plan_task *task);

void plan_box_spans(plan_spans *out, const plan_data *data, cw_box box);

/* The work-items of `part`, numbered through the whole range. */
void plan_items(plan_spans *out, const plan_task *task, const plan_part *part);

bool plan_spans_meet(const plan_spans *a, const plan_spans *b);

/* The bytes that are certainly enough for the task on one device. */
size_t plan_ample_bytes(const plan *of, const plan_task *task);

/* The region at `position` among those that `access` reads, or NULL past the last. What a reduction
 * accumulates onto does not count. */
const cw_region *plan_read_region(const plan_access *access, size_t position);

/* ---- plan_build.c ---- */

/* The library's side of a plan. */
typedef struct plan_objects {
    cw_runtime *runtime;
    cw_kernel *kernels[PLAN_SHAPE_COUNT];
    cw_data *data[PLAN_MAX_DATA];
    cw_graph *graphs[PLAN_MAX_GRAPHS];
    cw_task tasks[PLAN_MAX_TASKS];
    void *memory[PLAN_MAX_DATA]; /* behind `borrowed` */
    uint32_t *borrowed[PLAN_MAX_DATA];
    cw_task_function function;
    cw_task_callback on_done;
    void *user;
} plan_objects;

/* Allocates the borrowed arrays. */
void plan_allocate_memory(const plan *of, plan_objects *objects);
void plan_free_memory(plan_objects *objects);

/* Creates one data, with `words` as its contents unless it starts unwritten. */
void plan_create_data(const plan *of, plan_objects *objects, size_t data, const uint32_t *words);

/* `room` has a place for each device. */
cw_devices plan_choose_devices(cw_runtime *runtime, uint64_t devices, cw_device **room);

void plan_add_task(const plan *of, plan_objects *objects, size_t graph, size_t number,
                   uint32_t salt, cw_arg description);
cw_status plan_set_salt(const plan *of, plan_objects *objects, size_t graph, size_t number,
                        uint32_t salt);

/* What a fill task writes to a channel. */
uint32_t plan_fill_word(const plan_task *task, size_t number, uint32_t salt, size_t channel);

/* ---- plan_print.c ---- */

void plan_print(const plan *of);

#endif
