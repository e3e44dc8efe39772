/* The pending runs: their claims on data, the progress of their tasks, and their one end.
 *
 * A task is ready once its predecessors are near. It then waits in a queue, from which the layers
 * above take it, and they report back on each of its parts. */
#ifndef CWI_SCHED_RUNS_RUNS_H
#define CWI_SCHED_RUNS_RUNS_H

#include "mem/mem.h"
#include "sched/cost/cost.h"
#include "sched/runs/ready.h"

typedef struct cwi_runs cwi_runs;

/* Where ready tasks wait, and what comes out for the runtime. The caller owns it, and takes from
 * it. */
typedef struct cwi_runs_output {
    cwi_ready launches;  /* for devices */
    cwi_ready transfers; /* copies, fills and fetches */
    cwi_ready calls;     /* for the host's workers */
    cwi_list touched;    /* runs that may be able to end, for cwi_runs_review */
    cwi_list notices;
    cwi_list ended;      /* each with the scheduler's reference to it */
    cwi_list mapped;     /* maps that have become ready, linked by `touch` */
    bool has_stops;      /* a run was stopped that has parts, which are to be dropped */
    size_t dead_entries; /* those of stopped runs in any ready queue */
} cwi_runs_output;

/* With `inspects`, each kernel task is first a call. NULL if there is no memory. */
cwi_runs *cwi_runs_create(cwi_mem *mem, cwi_costs *costs, cwi_runs_output *output, bool inspects);
void cwi_runs_destroy(cwi_runs *runs);

/* In the order of submission, linked by `link`. */
const cwi_list *cwi_runs_pending(const cwi_runs *runs);

/* How many are active and have all their claims, and how many are maps that are ready. */
size_t cwi_runs_working(const cwi_runs *runs);
size_t cwi_runs_mapped(const cwi_runs *runs);

/* Looks at the first of the touched runs. */
void cwi_runs_review(cwi_runs *runs);

/* ---- Data ---- */

/* For data that has its id. False if there is no memory. */
bool cwi_runs_add_data(cwi_runs *runs, const cw_data *data);
void cwi_runs_remove_data(cwi_runs *runs, const cw_data *data);

/* Says whether a run of the body would find an input undefined or a borrowed array shared. */
cw_status cwi_runs_admit(cwi_runs *runs, const cwi_body *body, cwi_error *error, cw_task *task);

/* A cwi_next_use_function. */
double cwi_runs_next_use(void *context, const cwi_replica *replica, bool *dead);

bool cwi_runs_is_unclaimed(const cwi_runs *runs, const cw_data *data);

/* Whether no other run, and so no map, has asked for any of the task's data. */
bool cwi_run_is_alone(const cw_run *run, const cwi_task *task);

/* The active run whose turn it is to write the data, or NULL. */
cw_run *cwi_runs_writer(const cwi_runs *runs, const cw_data *data);

/* ---- One run ---- */

/* What the order of a run's tasks is worked out from. */
typedef struct cwi_ranking {
    const cw_device *device; /* the fastest */
    cwi_device_set roomy;    /* those that can hold all of the run's data */
    unsigned width;          /* how many devices it has */
    bool by_path;            /* the critical path counts, and not just program order */
} cwi_ranking;

/* Takes a reference to the run. False, with nothing changed, if there is no memory. */
bool cwi_run_start(cwi_runs *runs, cw_run *run, const cwi_ranking *ranking);

/* Ends the planning of a run. `error` is taken over; the first one stands. */
void cwi_run_stop(cwi_runs *runs, cw_run *run, cwi_error error, cw_task task);
void cwi_run_cancel(cwi_runs *runs, cw_run *run);
void cwi_run_fail(cwi_runs *runs, cw_run *run, cw_task task, cw_status status, const char *format,
                  ...) CWI_PRINTF(5);

/* The failure of a fused task is that of its first member. This names another, if the run had not
 * failed before. */
void cwi_run_blame(cw_run *run, bool was_sound, const cwi_task *member);

/* Fails the run, and returns false, if some of the box that an access reads has no contents. */
bool cwi_run_has_input(cwi_runs *runs, cw_run *run, const cwi_access *access, const cw_box *box);

/* A run ends only once all of its parts have gone, and its commands have retired. */
void cwi_run_add_part(cw_run *run);
void cwi_run_remove_part(cwi_runs *runs, cw_run *run);
void cwi_run_command_retired(cwi_runs *runs, cwi_owner *owner);

void cwi_run_unmap(cwi_runs *runs, cw_run *run);

/* Whether a later run will write the data of this use before anyone can look at it. */
bool cwi_run_is_superseded(const cw_run *run, size_t use);

/* Whether a run, pending or about to be submitted, cannot end until a map of this thread has been
 * unmapped. */
bool cwi_run_is_behind(cwi_runs *runs, const cw_run *run, uint64_t mapper);

/* ---- One task ---- */

enum { CWI_NO_LANE = CWI_LANE_COUNT, CWI_MANY_LANES };

/* When and where the predecessors of a ready task end. */
typedef struct cwi_outlook {
    bool waits;  /* some have not finished */
    bool unsure; /* ready_at is a guess */
    unsigned lane;
    double ready_at;
} cwi_outlook;

cwi_outlook cwi_task_outlook(const cw_run *run, uint32_t task);

/* It would only wait on its device, so it becomes ready again when it can start. */
void cwi_task_defer(cw_run *run, uint32_t task);

/* True the first time. */
bool cwi_task_asks_for_rows(cw_run *run, uint32_t task);

/* Until the task is done. Without memory for that, it goes without them. */
void cwi_task_hold_rows(cw_run *run, uint32_t task, cwi_rows *rows);

static inline cwi_work cwi_run_work(const cw_run *run, const cwi_task *task, cw_box items)
{
    return (cwi_work){
        .body = run->body, .task = task, .items = items, .rows = cwi_run_rows(run, task)};
}

void cwi_task_placed(cwi_runs *runs, cw_run *run, uint32_t task, size_t parts);
void cwi_task_add_part(cw_run *run, uint32_t task);
void cwi_task_part_near(cwi_runs *runs, cw_run *run, uint32_t task, unsigned lane, double ends_at,
                        bool unsure);

/* One of its parts, or its inspection, has succeeded, by the command with this serial. */
void cwi_task_part_done(cwi_runs *runs, cw_run *run, uint32_t task, uint64_t serial);
void cwi_task_inspected(cwi_runs *runs, cw_run *run, uint32_t task, uint64_t serial);

/* For a task that takes no command. */
void cwi_task_skip(cwi_runs *runs, cw_run *run, uint32_t task);

/* ---- Several tasks that are to be placed together ---- */

/* The launches that are gathered do not count as waited for. Each must be scattered again before
 * anything else happens to the run. */
void cwi_task_gather(cw_run *run, uint32_t task);
void cwi_task_scatter(cw_run *run, uint32_t task);

typedef enum cwi_standing { CWI_STANDS_APART, CWI_IS_QUEUED, CWI_WAITS_FOR_GATHERED } cwi_standing;

/* The claims of an heir do not count as waited for either. */
cwi_standing cwi_task_standing(const cwi_runs *runs, const cw_run *run, uint32_t task,
                               bool is_heir);

/* The run of the same graph that is next in line for all of this one's data, if that may follow it.
 * Else NULL; and whether one that was submitted now would be. */
cw_run *cwi_run_heir(const cwi_runs *runs, const cw_run *run);
bool cwi_run_may_get_heir(const cwi_runs *runs, const cw_run *run);

/* For an heir with tasks that are placed together with all that the run has left. It follows from
 * now on, but its other tasks wait until the run's are near. */
void cwi_run_bind(cw_run *run, cw_run *heir);

/* Keeps its record, and keeps it from ending for being stopped, while pieces are still to come. */
void cwi_run_hold(cw_run *run);
void cwi_run_let_go(cwi_runs *runs, cw_run *run);

/* Whether nothing but gathered launches, up to this access of one, is still to read the data. */
bool cwi_run_is_done_with(const cw_run *run, uint32_t last_access);

#endif
