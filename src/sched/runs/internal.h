/* What the files of the runs share. Each calls only those that stand above it here. */
#ifndef CWI_SCHED_RUNS_INTERNAL_H
#define CWI_SCHED_RUNS_INTERNAL_H

#include "base/box_set.h"
#include "sched/runs/runs.h"

typedef enum cwi_task_phase {
    CWI_UNREADY,
    CWI_READY,
    CWI_DEFERRED, /* it would only wait on its device, so it is placed anew when it can start */
    CWI_PLACED,
    CWI_NEAR,
    CWI_DONE
} cwi_task_phase;

typedef struct cwi_task_state {
    uint32_t waiting;    /* predecessors and claims that keep it from being ready */
    uint32_t unfinished; /* predecessors */
    uint32_t parts;      /* that are not done */
    uint32_t distant;    /* that are not near */
    float key;
    float ready_at; /* after the submission, when its predecessors end; once placed, itself */
    uint8_t lane;   /* where they do */
    uint8_t phase;
    bool unsure : 1; /* ready_at is a guess */
    bool inspected : 1;
    bool is_gathered : 1;
    bool has_asked_for_rows : 1;
} cwi_task_state;

/* A run's place in the line for one data. Readers that follow each other are granted together. */
typedef struct cwi_claim {
    cwi_link link;
    cw_run *run;
    uint32_t cursor; /* no earlier access of the data is still to be planned */
    uint32_t first_input;
    uint32_t unfinished; /* accesses */
    bool writes;
    bool granted;
} cwi_claim;

/* What the runs know of one data. */
typedef struct cwi_turns {
    cwi_list claims;
    size_t writer_claims;
    uint64_t stuck_writer; /* the last walk that found such a claim of a run that cannot end */
    uint64_t stuck_reader;

    /* Of borrowed data. */
    uint64_t birth;        /* tells it from earlier data with its id */
    uint64_t admitted;     /* the last admission that used it */
    bool is_to_be_written; /* by that one */
    bool listed[2];
} cwi_turns;

struct cwi_runs {
    cwi_mem *mem;
    cwi_stream *stream;
    cwi_costs *costs;
    cwi_runs_output *output;
    bool inspects;

    CWI_ARRAY(cwi_turns) turns; /* by the data's id */
    cwi_box_set borrows[2]; /* the bytes of the borrowed data that may be in use, and be written */
    cwi_tagged_list found;  /* scratch space */
    cwi_list pending;
    size_t working_runs;
    uint64_t cancelled_lineages; /* a bit for each, modulo 64, since no run was last pending */
    size_t maps;                 /* pending or ready */
    size_t ready_maps;
    uint64_t last_run;
    uint64_t last_walk;
    double last_key; /* of the task placed last */
    double next_key; /* where the next run starts at the earliest */
};

static inline cwi_turns *cwi_turns_of(const cwi_runs *runs, const cw_data *data)
{
    return &runs->turns.items[data->id];
}

static inline bool cwi_task_is_near(const cwi_task_state *state)
{
    return state->phase == CWI_NEAR || state->phase == CWI_DONE;
}

static inline bool cwi_task_is_placed(const cwi_task_state *state)
{
    return state->phase == CWI_PLACED || cwi_task_is_near(state);
}

/* Whether nothing can read the data's contents once this run has done with them: it is scratch, or
 * the user has released it, and the graph too unless that overwrites it before it reads it. */
static inline bool cwi_claim_is_last(const cwi_claim *claim)
{
    const cwi_body *body = claim->run->body;
    const cwi_use *use = &body->uses.items[claim - claim->run->claims];
    if (use->is_scratch) {
        return !claim->run->follower;
    }
    return !use->data->host && !claim->link.next && !claim->link.previous &&
           atomic_load(&use->data->object.references) == 1 &&
           (!use->is_input || (atomic_load(&body->references) == 1 &&
                               atomic_load(&cwi_body_origin(body)->references) == 1));
}

static inline bool cwi_runs_are_alike(const cw_run *a, const cw_run *b)
{
    return a && b && a->body->lineage && a->body->lineage == b->body->lineage;
}

/* Whether its task overwrites all of the data unread. */
static inline bool cwi_access_overwrites(const cwi_body *body, const cwi_access *access)
{
    return access->mode == CW_WRITE && access->is_box &&
           cwi_box_contains(&access->box, &cwi_access_data(body, access)->whole) &&
           (access->next == CWI_NONE || body->accesses.items[access->next].task != access->task);
}

/* ---- status.c ---- */

/* The status of a run that needs contents which went for this cause. */
cw_status cwi_status_of_loss(const cwi_error *loss);

/* Has the run reviewed, as it may be able to end. */
void cwi_run_touch(cwi_runs *runs, cw_run *run);
void cwi_run_post(cwi_runs *runs, cwi_notice *notice, cwi_notice contents);
void cwi_run_notify(cwi_runs *runs, cw_run *run, uint32_t task, bool is_done);

/* Stops the run with an error that follows from the loss of some contents. */
void cwi_run_stop_for_loss(cwi_runs *runs, cw_run *run, cwi_error error, cw_task task,
                           const cwi_error *loss);

/* ---- borrow.c, input.c, rank.c, task.c ---- */

cw_status cwi_check_borrows(cwi_runs *runs, const cwi_body *body, cwi_error *error, cw_task *task);

void cwi_rank(cwi_runs *runs, cw_run *run, const cwi_ranking *ranking);

void cwi_task_release(cwi_runs *runs, cw_run *run, uint32_t task);
void cwi_task_enqueue(cwi_runs *runs, cw_run *run, uint32_t task);

/* ---- claim.c ---- */

void cwi_claims_join(cwi_runs *runs, cw_run *run);
void cwi_claims_leave(cwi_runs *runs, cw_run *run);

/* A run that has begun may have overwritten its inputs, so only one that has not `checks` them. */
void cwi_claims_grant_early(cwi_runs *runs, cw_run *run, bool checks);

/* ---- follow.c ---- */

/* For a run that has just joined the lines, and for one that is reviewed. */
void cwi_run_seek_leader(cwi_runs *runs, const cw_run *run);
void cwi_run_lead(cwi_runs *runs, cw_run *run);

#endif
