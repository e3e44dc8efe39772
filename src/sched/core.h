/* The scheduler, as the runtime sees it: submissions and completions in, commands out.
 *
 * It has no locks, no clock and no driver calls. Whoever enters it sets the stream's time, makes
 * any of the calls below, then calls cwi_core_advance and flushes the stream. */
#ifndef CWI_SCHED_CORE_H
#define CWI_SCHED_CORE_H

#include "mem/mem.h"
#include "sched/cost.h"
#include "sched/heap.h"

typedef struct cwi_core cwi_core;

/* A callback that is due. It holds a reference to its run. */
typedef struct cwi_notice {
    cwi_link link;
    cw_run *run;
    cw_task task; /* 0 for the run's own */
    cw_status status;
    cw_task_callback on_task_done;
    void *user;
} cwi_notice;

typedef enum cwi_phase {
    CWI_ACTIVE,
    CWI_RETURNING, /* its tasks are over, and borrowed data is on its way home */
    CWI_HELD,      /* a map that is ready, and keeps its claim until it is unmapped */
    CWI_ENDED
} cwi_phase;

struct cw_run {
    cwi_object object;
    _Atomic(cw_status) status; /* CW_PENDING until it is held or has ended */
    cwi_error error;
    cw_task error_task;

    /* Set by the runtime. */
    cwi_body *body; /* until it has ended */
    cwi_device_set devices;
    int priority;
    cw_run_callback on_done;
    void *user;
    uint64_t holder; /* of a map: the number of the thread that made it; else 0 */
    void *mapped;    /* the host's copy of the data, once a map is held */
    bool notifies;   /* it has callbacks; the core sets this, and ends them with a notice */

    /* The core's. */
    cwi_owner owner;
    cwi_phase phase;
    bool stopped; /* it plans no more tasks */
    bool stirred;
    cwi_link link; /* among the pending runs, then the ended ones */
    cwi_link stir;
    struct cwi_task_state *tasks;
    struct cwi_claim *claims; /* one for each use */
    uint32_t *next_input;     /* links the inputs of each claim */
    uint64_t *awaited;        /* for a trace: the command that let each task start */
    cwi_notice *notices;      /* one for each task with callbacks, and the run's own */
    size_t ungranted;
    size_t unfinished;
    size_t entries; /* in heaps */
    size_t parts;
    size_t progress;      /* tasks that have been placed */
    cwi_device_set roomy; /* the devices that can hold all of its data */
    size_t margin;
    double first_key;
    double seconds; /* a guess at the time of all its tasks */
    size_t breadth; /* that over its critical path, if that was worked out; else 0 */
};

/* What a device, or the host's workers, have been given. */
typedef struct cwi_lane {
    const cw_device *device;
    cwi_error loss;
    cwi_heap held;    /* tasks that are meant for it, and may yet go elsewhere */
    cwi_list pending; /* parts that are next */
    cwi_list distant; /* issued parts whose successors still wait */
    double held_seconds;
    double pending_seconds;
    double blocked_seconds; /* planned, but waiting for another lane */
    double issued_seconds;
    double near_seconds;
    double since; /* when the first of the issued parts is taken to have started */
    double busy_until;
    size_t blocked;
    size_t issued;
    size_t issued_load; /* in eighths of the device */
    size_t near_load;
    size_t guesses; /* planned parts whose time is unknown */
    bool topped_up;
    size_t done; /* since the runtime was last idle */
} cwi_lane;

struct cwi_core {
    cwi_mem mem;
    cwi_costs costs;
    const struct cwi_policy *policy;
    cwi_log log;
    size_t host_workers;
    cw_task_function inspect; /* if set, called on the host before each kernel, with a cwi_part */

    unsigned device_count;
    unsigned fastest; /* by its own claim */
    cwi_device_set alive;
    cwi_device_set open; /* have room for another part */
    cwi_lane lanes[CWI_LANE_COUNT];
    cwi_heap ready;  /* for devices, and not placed yet */
    cwi_heap chores; /* copies, fills and fetches */
    size_t held;     /* in all the devices' heaps */
    bool must_purge;
    bool must_redeal;
    unsigned turn; /* of the round-robin policy */

    cwi_list runs;
    cwi_list stirred;
    size_t working_runs; /* that are active and have all their claims */
    size_t maps;         /* pending or held */
    size_t held_maps;
    uint64_t last_run;
    uint64_t last_walk;
    double last_key; /* of the task placed last */
    double next_key; /* where the next run starts at the earliest */
    struct cwi_part *spare_parts;

    cw_box address_space;
    cwi_region_map borrowed_bytes; /* at least how many data borrow each byte */
    cwi_list borrows;
    size_t borrow_count;
    size_t stale_borrows;
    bool may_overlap;

    /* For the runtime to take. An ended run comes with the core's reference to it. */
    cwi_list notices;
    cwi_list ended;
    bool has_news; /* the status of some run has changed */
};

/* NULL for an unknown name. */
const struct cwi_policy *cwi_policy_named(const char *name);

bool cwi_core_init(cwi_core *core, cwi_backend *backend);

/* Takes the rates of the links from the cost model, once that is loaded. */
void cwi_core_recall_links(cwi_core *core);

/* Frees the pools. The core can be cleared once its stream has no live commands. */
void cwi_core_wind_down(cwi_core *core);
void cwi_core_clear(cwi_core *core);

/* Does all that can be done now. */
void cwi_core_advance(cwi_core *core);

bool cwi_core_add_data(cwi_core *core, cw_data *data);
void cwi_core_remove_data(cwi_core *core, cw_data *data);

/* Says whether a run of the body on these devices would be refused, and for which task. */
cw_status cwi_core_admit(cwi_core *core, const cwi_body *body, cwi_device_set devices,
                         cwi_error *error, cw_task *task);

/* Starts a run that has been admitted, and takes a reference to it. False, with nothing changed, if
 * there is no memory. */
bool cwi_core_submit(cwi_core *core, cw_run *run);

void cwi_core_cancel(cwi_core *core, cw_run *run);
void cwi_core_unmap(cwi_core *core, cw_run *run);

/* Whether a run, pending or about to be submitted, cannot end until a map of this holder has been
 * unmapped. */
bool cwi_core_is_behind(cwi_core *core, const cw_run *run, uint64_t holder);

/* The task that `inspect` is called for, and a device that can run it. */
const cwi_task *cwi_part_inspected(const struct cwi_part *part, const cwi_body **body,
                                   unsigned *device);

#endif
