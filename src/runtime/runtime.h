/* A runtime: the core under its lock, and the threads that work for it. */
#ifndef CWI_RUNTIME_RUNTIME_H
#define CWI_RUNTIME_RUNTIME_H

#include "fuse/fuse.h"
#include "sched/core.h"

#include <uv.h>

typedef struct cwi_callbacks cwi_callbacks;
typedef struct cwi_workers cwi_workers;

/* The parameters, with the environment and the defaults filled in. */
typedef struct cwi_settings {
    cw_runtime_params params;
    char *cache; /* or NULL */
    const struct cwi_policy *policy;
} cwi_settings;

struct cw_runtime {
    cwi_error error; /* why it could not be made; nothing but the handles works then */
    cwi_backend *backend;
    cwi_log log;
    cwi_workers *workers;
    cwi_callbacks *callbacks;
    cwi_fuser *fuser;
    char *cache;
    char *spill;        /* the folder */
    size_t host_budget; /* for the host's copies of owned data, or 0 for no limit */
    size_t host_bytes;  /* what the data that has not spilled may take of it; under the lock */
    bool saves_costs;
    bool is_virtual;
    bool infers;             /* has the source of each program listed */
    bool checks;             /* verifies the declarations of each launch */
    double spin_seconds;     /* for which a waiter may stay awake */
    size_t largest_unstaged; /* bytes, on the devices that stage at all */
    atomic_bool has_spinner;
    atomic_bool closing;
    atomic_bool tracing;
    bool stepping; /* the virtual backend is moving, and must not be called */
    bool has_loop;
    bool loop_stops;

    /* Whoever holds this lock is in the core. */
    uv_mutex_t lock;
    uv_cond_t changed;
    cwi_core core;
    size_t waiters;
    atomic_size_t releasing; /* threads that have left the core with ended runs to let go of */
    atomic_size_t open_maps;

    /* Reports from threads that have other things to do wait here for the runtime's loop. */
    uv_mutex_t inbox_lock;
    cwi_command_queue inbox;
    bool must_advance; /* even if that is empty */
    uv_loop_t loop;
    uv_async_t wakeup;
    uv_thread_t thread;

    uv_mutex_t handles_lock;
    cwi_list handles;
    cwi_list programs; /* that kernels may share */
    atomic_size_t data_count;
    cwi_shelf shelf;
};

/* A runtime on this backend, which it owns from here on, on failure too; NULL opens OpenCL. */
cw_runtime *cwi_runtime_create_on(cwi_backend *backend, const cw_runtime_params *params);

/* ---- settings.c ---- */

cw_status cwi_settings_read(cwi_settings *settings, const cw_runtime_params *params,
                            cwi_error *error);

/* ---- lock.c, inbox.c ---- */

bool cwi_inbox_start(cw_runtime *runtime);
void cwi_inbox_stop(cw_runtime *runtime);

/* Leaving advances the core, and passes on its commands, its callbacks and its news. */
cwi_core *cwi_enter(cw_runtime *runtime);
void cwi_leave(cw_runtime *runtime);

/* False if it has left some planning to whoever leaves next. */
bool cwi_leave_soon(cw_runtime *runtime);
void cwi_report(void *runtime, cwi_command *commands, bool idle);
double cwi_runtime_now(cw_runtime *runtime);

/* Blocks until the condition, which is tested in the core, holds. False if it never can. */
bool cwi_wait_until(cw_runtime *runtime, bool (*holds)(cw_runtime *runtime, const void *subject),
                    const void *subject);

/* Moves a virtual backend to its next event. */
void cwi_step(cw_runtime *runtime);

/* ---- handle.c ---- */

/* A zeroed object with one reference, which is the user's. It takes on the runtime's failure. */
void *cwi_handle_create(cw_runtime *runtime, size_t bytes, void (*destroy)(cwi_object *object));
void cwi_handle_release(cwi_object *object);

/* Makes it the library's: the reference is no longer one that destroying the runtime drops. */
void cwi_handle_withdraw(cwi_object *object);
void cwi_handles_release_all(cw_runtime *runtime);

cw_status cwi_handle_status(const cwi_object *object);
const char *cwi_handle_error(const cwi_object *object);

/* ---- workers.c ---- */

cwi_workers *cwi_workers_create(cw_runtime *runtime, size_t most_calls);
void cwi_workers_add(cwi_workers *workers, cwi_command *commands);
void cwi_workers_destroy(cwi_workers *workers);

/* ---- callbacks.c: delivers callbacks on the user's loop, on its own thread, or when asked ---- */

cwi_callbacks *cwi_callbacks_create(struct uv_loop_s *loop, bool on_demand);

/* A run with callbacks has been accepted. */
void cwi_callbacks_expect(cwi_callbacks *callbacks);
void cwi_callbacks_post(cwi_callbacks *callbacks, cwi_list *notices);

/* Returns when all that has been posted is delivered, which the caller does unless a thread does.
 */
void cwi_callbacks_flush(cwi_callbacks *callbacks);

/* Whether this thread is in a callback that they could not be destroyed from. */
bool cwi_callbacks_is_busy_here(const cwi_callbacks *callbacks);
void cwi_callbacks_destroy(cwi_callbacks *callbacks);

/* ---- run.c ---- */

/* Fills in a graph whose object has been set up. */
void cwi_graph_open(cw_graph *graph);

/* What the thread that submits a run will do about it. */
typedef enum cwi_intent { CWI_TO_LEAVE, CWI_TO_WAIT, CWI_TO_MAP } cwi_intent;

/* Returns the refusal, if any. The handle is set before the run starts, and holds the refusal too;
 * it is NULL if there is no memory. */
cw_status cwi_submit(cw_graph *graph, const cw_submit_params *params, cwi_intent intent,
                     cw_run **handle);

/* ---- data.c, access.c ---- */

/* Data on the user's packed memory for one box of `like`, which no device gets a replica of. */
cw_data *cwi_data_create_packed(const cw_data *like, const cw_box *box, void *memory);

/* Copies a box to `to`, or else from `from`. */
cw_status cwi_data_transfer(cw_data *data, cw_box box, void *to, const void *from);

/* ---- wait.c ---- */

/* Never 0, and never reused as an address or id is: a map can outlive the thread that made it. */
uint64_t cwi_this_thread(void);
double cwi_spin_seconds(const cwi_backend *backend);
cw_status cwi_run_await(cw_run *run, double seconds);

/* For a run whose status has been published. */
void cwi_run_wake(cw_run *run);

/* ---- fork.c ---- */

/* To be called before a driver is first touched. */
void cwi_watch_for_fork(void);

/* NULL, unless the process has been forked since. */
const cwi_error *cwi_fork_error(void);

/* ---- tracing.c, inspect.c ---- */

cw_status cwi_trace_begin(cw_runtime *runtime, const char *path, cwi_error *error);

/* The core's `inspect` when declarations are checked. */
int cwi_inspect(cw_call *call, void *part);

/* ---- program.c ---- */

struct cw_program {
    cwi_object object;
    cwi_program_facts *facts;
    cwi_program_code *code;
    char *file; /* these three are never NULL */
    char *text;
    char *options;
    bool shared;
    cwi_link link;
};

/* A program that is no handle, and may be one that another kernel has. */
cw_program *cwi_program_share(cw_runtime *runtime, const cw_program_params *params);

#endif
