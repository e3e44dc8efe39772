/* One simulation: a machine, a plan and a user drawn from a seed, and what the checker knows.
 *
 * Every word that a task writes is a tag of its run, task and place, so a value is a version. The
 * checker sees only the public API and the command stream, and shares no logic with the core. */
#ifndef TESTS_SIM_WORLD_H
#define TESTS_SIM_WORLD_H

#include "backend/sim/sim.h"
#include "base/alloc.h"
#include "sim/simulation.h"
#include "support/plan.h"

enum { WORLD_MAX_DEVICES = 16, WORLD_MAX_RUNS = 128, WORLD_MAX_MAPS = 2 };

/* One word of some data, as running the tasks one at a time leaves it. */
typedef struct cell {
    uint32_t value;
    uint8_t writer; /* the last run that could have changed it; 0 for the user's own contents */
    bool written;
} cell;

typedef struct task_record {
    const cell *inputs[PLAN_MAX_ACCESSES]; /* each access's data, just before the task */
    uint32_t salt;
    uint64_t items[PLAN_MAX_ELEMENTS / 64]; /* the work-items that have run */
    size_t item_count;
    bool flawed;      /* it ran on the wrong contents or too early */
    cw_status status; /* that its callback was given */
    unsigned callbacks;
} task_record;

/* One submission, read, write or map. They are numbered from 1 in the order of their effects. */
typedef struct run_record {
    struct world *world;
    size_t number;
    const plan_graph *graph; /* NULL for a read, write or map */
    task_record *tasks;
    size_t task_count;
    uint64_t devices;
    unsigned data; /* a bit for each that it uses */

    cw_run *run; /* while it is valid */
    bool holds_handle;
    bool has_callback;
    unsigned callbacks;
    bool refused;
    cw_status status;

    /* What obliges it to fail. */
    bool reads_unwritten;
    char flaw[160];

    /* What allows it to. */
    bool may_read_unwritten;
    bool sources[WORLD_MAX_RUNS]; /* the runs whose results it reads */
    bool cancelled;
    bool faulted;
    bool saw_loss;
    bool may_deadlock;
} run_record;

typedef struct held_map {
    run_record *record; /* NULL for a free entry */
    size_t data;
    cw_view view;
    const cell *contents;
    struct flight *flight;
} held_map;

/* Chances are per thousand opportunities. */
typedef struct fault_rates {
    size_t task_failure;
    size_t device_loss;
    size_t refusal;
    bool cancels;
} fault_rates;

typedef struct world {
    const simulation *setup;
    findings *found;
    dice dice;
    struct block *blocks;

    /* machine.c */
    cwi_sim_device devices[WORLD_MAX_DEVICES];
    unsigned device_count;
    unsigned disorder; /* how far times stray from the model: 0 to 2 */
    cwi_sim_kernel kernels[PLAN_SHAPE_COUNT];
    cw_parameter parameters[PLAN_SHAPE_COUNT][PLAN_MAX_ACCESSES + 2];
    cwi_backend *backend;
    fault_rates faults;
    uint64_t lost;
    size_t runs_before_loss; /* those numbered up to this may have had results on a lost device */
    bool device_refused;     /* an allocation that it had room for */
    bool host_refused;
    bool device_was_full; /* below its budget */

    /* reference.c */
    plan plan;
    const cell *contents[PLAN_MAX_DATA];
    run_record *runs[WORLD_MAX_RUNS];
    size_t run_count;
    size_t settled_at[PLAN_MAX_DATA]; /* run_count when a borrowed array was last compared */

    /* hazards.c */
    struct stream *stream;

    /* loops.c */
    bool loops;
    bool loops_overflow;
    size_t latest_launch[WORLD_MAX_DEVICES]; /* by run, and then task */

    /* planted.c */
    const plan *declared; /* what the library is told: the plan, unless a bug is planted */
    bool has_planted;
    void *leaked;

    /* user.c and access.c */
    plan_objects objects;
    size_t built[PLAN_MAX_GRAPHS]; /* tasks added so far */
    uint32_t salts[PLAN_MAX_TASKS];
    run_record *submitting;
    held_map maps[WORLD_MAX_MAPS];
    unsigned accessing; /* a bit for each data with a read, write or map on the stack */
    unsigned depth;     /* of callbacks */
    bool traces;
    bool quiet; /* callbacks take no actions */
} world;

/* ---- simulation.c ---- */

/* Keeps the first violation. */
void violation(world *w, violation_kind kind, const char *format, ...) CWI_PRINTF(3);

/* Prints a line of the story, if one was asked for. */
void narrate(const world *w, const char *format, ...) CWI_PRINTF(2);

/* Zeroed memory that lasts as long as the world, and that no fault touches. */
void *world_alloc(world *w, size_t count, size_t size);

/* ---- machine.c ---- */

/* Draws the machine, the plan and the faults. */
void draw_world(world *w);
cwi_backend *open_machine(world *w);

/* ---- reference.c ---- */

run_record *new_record(world *w);
void expect_initial_contents(world *w, size_t data, uint32_t *words);
void expect_run(world *w, run_record *record);

/* Returns the contents that the access finds. */
const cell *expect_access(world *w, run_record *record, size_t data, cw_box box, cw_mode mode);

/* Takes back the values, but not the doubt, of an access that failed. */
void retract_access(world *w, size_t data, const cell *before);

/* Compares the borrowed arrays that no pending run uses, and takes over what failures left. */
void settle_borrowed(world *w);

/* Changes a borrowed array, if no pending run uses it. */
void scribble_on(world *w, size_t data);

uint32_t tag_of(const run_record *record, size_t task, size_t word);

/* Adds to `words` what the work-items of `part` contribute to a reduction. */
void accumulate(uint32_t *words, size_t stride, const run_record *record, size_t task,
                const plan_access *access, const plan_part *part);

/* ---- bodies.c ---- */

/* A call that is no task's, by which the core lets a moment pass. */
static inline bool is_pause(const cwi_command *command)
{
    return command->kind == CWI_CALL && command->launch.arg_count == 0;
}

size_t task_number_of(const cwi_command *command);
plan_part part_of(const cwi_command *command);
void kernel_body(const cwi_command *command, void *user);
int task_function(cw_call *call, void *user);

/* ---- hazards.c ---- */

void watch_stream(world *w);
void check_submitted(world *w, const cwi_command *command);
void check_reported(world *w, const cwi_command *command);
void check_stream_is_over(world *w);

/* Commands are numbered from 1 as they are submitted. */
size_t number_of_command(const world *w, const cwi_command *command);

/* The user touches these elements, with element 0 at `array`, until let_go. */
struct flight *take_hold(world *w, uintptr_t array, const plan_data *data, cw_box box, bool writes);
void let_go(world *w, struct flight *flight);

/* ---- protocol.c ---- */

/* Whether a command keeps to backend/command.h and to what its task asked for. */
void check_form(world *w, const cwi_command *command);
void narrate_command(const world *w, const char *event, const cwi_command *command);

/* ---- runs.c ---- */

run_record *record_of_command(world *w, const cwi_command *command);
bool is_pending(run_record *record);
void note_end(run_record *record, cw_status status, const char *message);
void on_run_done(cw_run *run, cw_status status, void *user);
void on_task_done(cw_run *run, cw_task task, cw_status status, void *user);

/* ---- access.c ---- */

cw_status read_box(world *w, size_t data, cw_box box);
void write_box(world *w, size_t data, cw_box box);
void map_box(world *w, held_map *map, size_t data, cw_box box, cw_mode mode);
void unmap_box(world *w, held_map *map);
bool may_deadlock(const world *w);

/* ---- user.c ---- */

void play_user(world *w);
void act_in_callback(world *w);

/* ---- verdict.c ---- */

void judge_runs(world *w);

/* ---- planted.c ---- */

void plant_in_plan(world *w);
void plant_in_machine(const world *w, cwi_sim_device *devices);
void plant_in_command(world *w, cwi_command *command);

/* Whether the command's effect is to be left out. */
bool plant_skips(world *w, const cwi_command *command);

#endif
