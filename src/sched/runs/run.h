/* The record of a run. The runtime fills in one group of its fields; only this folder changes the
 * rest. */
#ifndef CWI_SCHED_RUNS_RUN_H
#define CWI_SCHED_RUNS_RUN_H

#include "graph/body.h"
#include "stream/stream.h"

/* A callback that is due. It holds a reference to its run. */
typedef struct cwi_notice {
    cwi_link link;
    cw_run *run;
    cw_task task; /* 0 for the run's own */
    cw_status status;
    cw_task_callback on_task_done;
    void *user;
} cwi_notice;

typedef enum cwi_run_phase {
    CWI_ACTIVE,
    CWI_RETURNING, /* its tasks are over, and borrowed data is on its way home */
    CWI_MAPPED,    /* a map that is ready, and keeps its claim until it is unmapped */
    CWI_ENDED
} cwi_run_phase;

struct cw_run {
    cwi_object object;
    _Atomic(cw_status) status; /* CW_PENDING until it is mapped or has ended */
    cwi_error error;
    cw_task error_task;

    /* Set by the runtime. */
    cwi_body *body; /* until it has ended */
    cwi_device_set devices;
    int priority;
    cw_run_callback on_done;
    void *user;
    uint64_t mapper; /* of a map: the number of the thread that made it; else 0 */
    void *mapped;    /* the host's copy of the data, once it is mapped */
    const struct cwi_file *mapped_file; /* if that is the mapping of one */
    atomic_bool has_sleepers;
    uint8_t *unfused; /* for a trace: a cwi_unfused for each of the graph's tasks; or NULL */
    bool notifies;    /* it has callbacks; the core sets this, and ends them with a notice */

    /* The scheduler's. */
    cwi_owner owner;
    cwi_run_phase phase;
    bool stopped; /* it plans no more tasks */
    bool touched;
    bool is_behind_cancelled; /* and has failed for that, unless it is cancelled too */
    cwi_error origin;         /* the loss of an input, if that is why it failed */
    cwi_link link;            /* among the pending runs, then the ended ones */
    cwi_link touch;           /* among those to be reviewed, then the maps that have become ready */
    struct cwi_task_state *tasks; /* and then the joins */
    struct cwi_claim *claims;     /* one for each use */
    uint32_t *next_input;         /* links the inputs of each claim */
    uint64_t *awaited;            /* for a trace: the command that let each task start */
    cwi_unsplit *unsplit;         /* likewise: why placement left each task whole */
    struct cwi_rows **rows;       /* that each task reads between; NULL until one does */
    cwi_notice *notices;          /* one for each task with callbacks, and the run's own */
    size_t ungranted;
    size_t unfinished;
    size_t distant;   /* tasks that are not near */
    cw_run *leader;   /* whose claims it gets early; retained */
    cw_run *follower; /* that gets its claims early */
    size_t entries;   /* in ready queues, which alone count them */
    size_t parts;
    size_t progress;      /* tasks that have been placed */
    cwi_device_set roomy; /* the devices that can hold all of its data */
    size_t margin;
    uint32_t band_from; /* no earlier task starts a band, as one did not pay */
    uint32_t band_pause;
    uint64_t lingered_for; /* the id of the last run that its band has waited for an heir of */
    double first_key;
    double seconds; /* a guess at the time of all its tasks */
    size_t breadth; /* that over its critical path, if that was worked out; else 0 */
};

static inline const struct cwi_rows *cwi_run_rows(const cw_run *run, const cwi_task *task)
{
    return run->rows ? run->rows[task - run->body->tasks.items] : NULL;
}

static inline const cwi_task *cwi_run_task(const cw_run *run, uint32_t task)
{
    return &run->body->tasks.items[task];
}

#endif
