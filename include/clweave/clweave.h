/* clweave: runs a graph of ordinary OpenCL C kernels on all the OpenCL devices of a machine.
 *
 * Errors. A create function returns a handle even when it fails; the handle then holds the error,
 * and passes it on to all that is built with it, so one check at the end is enough. NULL comes
 * back only when the host is out of memory, and every function takes NULL to mean just that. The
 * *_error functions return "" when there is no error.
 *
 * Lifetimes. Release a handle when you no longer need it, also while work still uses it.
 * cw_runtime_destroy releases whatever is left.
 *
 * Threads. Any function may be called from any thread and from callbacks, except where it says
 * otherwise. Only one thread at a time may use a given graph. Only the functions that say so block.
 *
 * Processes. Drivers do not survive fork. In the child of a process that has opened a runtime,
 * calls fail with CW_ERROR_FORKED, and releases do nothing.
 *
 * Parameter structs start with their own size; all other fields default to zero. In C, the macro
 * with the struct's name fills the size in. Strings and arrays are copied during the call. */
#ifndef CLWEAVE_CLWEAVE_H
#define CLWEAVE_CLWEAVE_H

#include <clweave/args.h>
#include <clweave/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct uv_loop_s;

typedef struct cw_runtime cw_runtime;
typedef struct cw_device cw_device;
typedef struct cw_program cw_program;
typedef struct cw_kernel cw_kernel;
typedef struct cw_graph cw_graph;
typedef struct cw_run cw_run;
typedef struct cw_call cw_call;

/* A task within its graph. 0 is no task. */
typedef size_t cw_task;

/* ---- Runtime ---- */

/* Told what went wrong without failing anything: a skipped platform, a device that cannot build a
 * program, a lost device. Called on any thread; it must not call the library. */
typedef void (*cw_log_function)(const char *message, void *user);

/* A field left at zero takes the environment variable named beside it, if that is set. */
typedef struct cw_runtime_params {
    size_t struct_size;
    const char *devices;    /* CLWEAVE_DEVICES: "default", "all", "gpu,cpu", "0", "cpu/2", ... */
    size_t memory_limit;    /* CLWEAVE_MEMORY_LIMIT: the budget of each device, in bytes */
    bool no_zero_copy;      /* CLWEAVE_ZERO_COPY=0: CPU devices get memory of their own */
    bool check;             /* CLWEAVE_CHECK=1: verify the declared regions of each launch; slow */
    const char *trace;      /* CLWEAVE_TRACE: record to this file */
    const char *policy;     /* CLWEAVE_POLICY: "earliest" (default) or "round-robin" */
    const char *cache;      /* CLWEAVE_CACHE: the folder of the cost cache; "" for none */
    struct uv_loop_s *loop; /* where callbacks arrive; NULL for a thread of the library */
    cw_log_function log;    /* CLWEAVE_LOG=1 prints to standard error */
    void *user;             /* for `log` */
    size_t host_threads;    /* the most host tasks at once; default one a core, at least 4 */
    /* Predicts instead of running: the runtime has this many imagined copies of each chosen device,
     * and a virtual clock. No kernel or host function runs, and no data is moved. Time passes, and
     * callbacks arrive, inside the calls that wait or poll. */
    size_t simulate;
    bool no_infer;   /* CLWEAVE_INFER=0: kernels are not read, so cw_use is the whole array */
    bool no_fuse;    /* CLWEAVE_FUSE=0: launches are never fused */
    bool eager_fuse; /* CLWEAVE_FUSE=eager: all that can be is; a submission waits for the builds */
    bool reserved[5]; /* leave these false */
    /* CLWEAVE_HOST_LIMIT: the budget for arrays in the host's memory, in bytes; default none. Owned
     * data that is beyond it has its host copy in a file. */
    size_t host_limit;
    const char *spill; /* CLWEAVE_SPILL: the folder of those files; default /var/tmp */
} cw_runtime_params;

/* Opens the devices; blocks meanwhile. `params` may be NULL. With a loop, call this on the loop's
 * thread; the loop then stays alive exactly while callbacks are outstanding. */
CW_API cw_runtime *cw_runtime_create(const cw_runtime_params *params);

/* Cancels the pending runs, blocks until they have ended, delivers their callbacks and releases
 * every handle of the runtime. No other thread may be using it. With a loop, call this on the
 * loop's thread (a callback will do), and let the loop run once more before uv_loop_close. From a
 * task's function, or a callback on the library's thread, it does nothing and returns
 * CW_ERROR_DEADLOCK. CW_ERROR_FILE means that the runtime is gone but its trace is incomplete. */
CW_API cw_status cw_runtime_destroy(cw_runtime *runtime);

CW_API cw_status cw_runtime_status(const cw_runtime *runtime);
CW_API const char *cw_runtime_error(const cw_runtime *runtime);

/* Seconds since the runtime was created, on the clock of its traces. Virtual when simulating. */
CW_API double cw_runtime_seconds(cw_runtime *runtime);

/* Starts recording to `path`; CW_ERROR_INVALID if a trace is already on. */
CW_API cw_status cw_trace_start(cw_runtime *runtime, const char *path);

/* Completes the trace, and blocks until it is written. CW_ERROR_FILE if it could not be. */
CW_API cw_status cw_trace_stop(cw_runtime *runtime);

/* Adds work of your own, such as reading a file, to the calling thread's track. It began at
 * `start`, from cw_runtime_seconds, and ends now. Does nothing without a trace. */
CW_API void cw_trace_span(cw_runtime *runtime, const char *category, const char *name,
                          double start);

/* ---- Devices ---- */

typedef enum cw_device_kind {
    CW_DEVICE_ANY = 0,
    CW_DEVICE_GPU,
    CW_DEVICE_CPU,
    CW_DEVICE_OTHER
} cw_device_kind;

/* The library owns this record and may add fields at its end. */
typedef struct cw_device_info {
    const char *name;
    const char *vendor;
    const char *platform;
    const char *driver;
    size_t index; /* among all the machine's devices, as a device list names it */
    cw_device_kind kind;
    int numa_node;  /* -1 if unknown */
    bool zero_copy; /* works in place on the host's copy of the data */
    bool has_images;
    size_t compute_units;
    size_t memory_bytes;
    size_t budget_bytes;
    size_t max_allocation_bytes;
    size_t local_memory_bytes;
    size_t max_work_group;
} cw_device_info;

/* What a device has done since the runtime was created. */
typedef struct cw_device_stats {
    size_t struct_size;
    uint64_t launches;         /* of your kernels and library tasks; each part counts */
    uint64_t guessed_launches; /* those placed before the kernel had been timed on such a device */
    double busy_seconds;       /* with a launch running; short launches are sampled */
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint64_t peak_bytes;
    uint64_t evicted_bytes;  /* of current contents given up to make room */
    uint64_t fused_launches; /* of `launches`, those that shared one launch with others */
} cw_device_stats;

/* A choice of devices. Without `items` it means any. */
typedef struct cw_devices {
    cw_device *const *items;
    size_t count;
} cw_devices;

CW_API size_t cw_runtime_device_count(const cw_runtime *runtime);

/* The chosen device at `position`, or NULL past the last. It lives as long as the runtime. */
CW_API cw_device *cw_runtime_device(cw_runtime *runtime, size_t position);

/* NULL for NULL. */
CW_API const cw_device_info *cw_device_describe(const cw_device *device);

/* Fills `stats`, whose struct_size you set. Returns CW_ERROR_DEVICE_LOST, with the figures filled
 * in, for a device that has been retired. */
CW_API cw_status cw_device_read_stats(cw_device *device, cw_device_stats *stats);

/* ---- Programs and kernels ---- */

typedef struct cw_program_params {
    size_t struct_size;
    const char *file;    /* read unless `source` is given; #include searches beside it */
    const char *source;  /* the text itself; `file` is then only its name in messages */
    const char *options; /* for the OpenCL compiler */
} cw_program_params;

/* Builds for all devices at once; blocks meanwhile. It is enough that one device succeeds. */
CW_API cw_program *cw_program_create(cw_runtime *runtime, const cw_program_params *params);
CW_API void cw_program_release(cw_program *program);
CW_API cw_status cw_program_status(const cw_program *program);
CW_API const char *cw_program_error(const cw_program *program);

/* The name of the program's kernel at `position`, or NULL past the last. */
CW_API const char *cw_program_kernel_name(const cw_program *program, size_t position);

/* A hash of the source, the files that it includes and the options. */
CW_API uint64_t cw_program_fingerprint(const cw_program *program);

/* Give `program`, or else what cw_program_params takes. */
typedef struct cw_kernel_params {
    size_t struct_size;
    const char *name;
    cw_program *program;
    const char *file;
    const char *source;
    const char *options;
} cw_kernel_params;

typedef enum cw_parameter_kind {
    CW_PARAMETER_VALUE = 1,
    CW_PARAMETER_GLOBAL,
    CW_PARAMETER_CONSTANT,
    CW_PARAMETER_LOCAL,
    CW_PARAMETER_IMAGE2D,
    CW_PARAMETER_IMAGE3D,
    CW_PARAMETER_SAMPLER,
    CW_PARAMETER_UNSUPPORTED /* such as a pipe or an image array */
} cw_parameter_kind;

/* One parameter of a kernel. The library owns this record and may add fields at its end. */
typedef struct cw_parameter {
    const char *name;
    const char *type_name; /* as declared, such as "real*" */
    cw_parameter_kind kind;
    cw_type type;    /* of the value or of what is pointed to, through typedefs */
    bool read_only;  /* const, constant or read_only */
    bool write_only; /* a write_only image */
    size_t width;    /* 4 for a float4; 1 for a scalar or a record */
    size_t bytes;    /* sizeof that type; 0 if unknown, as for void */
} cw_parameter;

/* Blocks while a program is built. */
CW_API cw_kernel *cw_kernel_create(cw_runtime *runtime, const cw_kernel_params *params);
CW_API void cw_kernel_release(cw_kernel *kernel);
CW_API cw_status cw_kernel_status(const cw_kernel *kernel);
CW_API const char *cw_kernel_error(const cw_kernel *kernel);

/* The kernel's parameter at `position`, or NULL past the last. */
CW_API const cw_parameter *cw_kernel_parameter(const cw_kernel *kernel, size_t position);

/* ---- Data ---- */

/* With `host` the data is borrowed: your array is read when a run starts, is current again when the
 * last pending run that uses it ends, and must not be touched in between. A CPU device works in
 * place on it if it is aligned to 128 bytes. Without `host` the data is owned: it stays wherever it
 * was last used, and is undefined until it is written. */
typedef struct cw_data_params {
    size_t struct_size;
    const char *name; /* for messages and traces */
    cw_type type;
    bool read_only;      /* no task may write it */
    cw_size size;        /* in elements */
    size_t channels;     /* 1 (default) to 4 values an element, packed */
    size_t record_bytes; /* the size of an element of CW_RECORD */
    void *host;
    const void *initial; /* packed contents to copy into owned data */
    /* In place of `host`: the borrowed array lies packed in this file, from the byte `file_offset`
     * on, and may be larger than the host's memory. Unless the data is read-only, the file is
     * created or extended as needed. */
    const char *file;
    size_t file_offset;
} cw_data_params;

/* A box of some data in host memory. Element (x, y, z) of the box, counted from its origin, is
 * x + y * row_pitch + z * slice_pitch elements from `pointer`. */
typedef struct cw_view {
    void *pointer;
    cw_box box;
    size_t row_pitch;
    size_t slice_pitch;
    void *token; /* the library's */
} cw_view;

CW_API cw_data *cw_data_create(cw_runtime *runtime, const cw_data_params *params);
CW_API void cw_data_release(cw_data *data);

/* Whether the data could be created. */
CW_API cw_status cw_data_status(const cw_data *data);

/* Why the data could not be created, or else why the last failed read, write or map of it failed.
 * Valid while the data lives, until this thread asks again after another failure. */
CW_API const char *cw_data_error(const cw_data *data);

CW_API cw_size cw_data_size(const cw_data *data);

/* Copies a box out to, or in from, packed memory. These take their turn among the runs that use the
 * data, and block until then. */
CW_API cw_status cw_data_read(cw_data *data, cw_box box, void *to);
CW_API cw_status cw_data_write(cw_data *data, cw_box box, const void *from);

/* The same without a copy: `mode` is CW_READ, CW_WRITE (write every element) or CW_UPDATE. Later
 * runs and maps that conflict with this one, on any box of the data, wait until it is unmapped. */
CW_API cw_status cw_data_map(cw_data *data, cw_box box, cw_mode mode, cw_view *view);

/* Ends a map, and clears `view`. A cleared view, as a failed map leaves it, is ignored. */
CW_API void cw_data_unmap(cw_view *view);

/* ---- Graphs ---- */

/* The body of a host task or library task. Return 0, or anything else to fail the run. It must not
 * wait for a run, read or map: those return CW_ERROR_DEADLOCK here. */
typedef int (*cw_task_function)(cw_call *call, void *user);

/* Called once for each run of the task: with CW_OK, the run's failure if this task caused it, or
 * CW_CANCELLED. It comes before the run's own callback. */
typedef void (*cw_task_callback)(cw_run *run, cw_task task, cw_status status, void *user);

typedef struct cw_tasks {
    const cw_task *items;
    size_t count;
} cw_tasks;

enum { CW_SPLIT_AUTO = 0, CW_SPLIT_OFF = 1 };

typedef struct cw_task_params {
    size_t struct_size;
    cw_args args;

    /* Kernel tasks */
    cw_kernel *kernel;
    cw_size range; /* in work-items; an empty range does nothing */
    cw_size local; /* the work-group size; optional, and it must divide the range */
    size_t split;  /* CW_SPLIT_AUTO, CW_SPLIT_OFF, or that many parts, dealt over the devices */
    bool round_up; /* extend the range to a multiple of `local` */

    /* Kernel and library tasks */
    cw_device_kind device_kind;
    cw_devices devices;

    /* Host and library tasks */
    cw_task_function function;

    /* All tasks */
    const char *name;
    int priority;   /* among tasks that are ready, the higher goes first */
    cw_tasks after; /* tasks that must have finished, besides those that the data implies */
    cw_task_callback on_done;
    void *user; /* for `function` and `on_done` */

    /* Kernel tasks: the global id of the first work-item. Regions follow the ids with it. */
    cw_size offset;
} cw_task_params;

CW_API cw_graph *cw_graph_create(cw_runtime *runtime);
CW_API void cw_graph_release(cw_graph *graph);

/* The first mistake made in building the graph. Such a graph takes no more tasks and never runs. */
CW_API cw_status cw_graph_status(const cw_graph *graph);

/* That mistake, or else why the last validate, submit, run or write_dot on the graph failed. Valid
 * until the next call on the graph. */
CW_API const char *cw_graph_error(const cw_graph *graph);

/* The task that cw_graph_error is about, or 0, as for a task that could not be added. */
CW_API cw_task cw_graph_error_task(const cw_graph *graph);

/* Whether messages give a task's number beside its name, as they do at first. For programs whose
 * users never see those numbers. */
CW_API void cw_graph_number_tasks(cw_graph *graph, bool numbered);

/* These add a task at the end of the program order and return it, or 0 after a mistake. A graph may
 * grow at any time; runs already submitted do not see the change. */

/* A launch of `kernel` over `range`, with one argument for each of its parameters. */
CW_API cw_task cw_graph_add_kernel(cw_graph *graph, const cw_task_params *params);

/* A call of `function` on a worker thread. Its arguments are values, and fixed regions of data. */
CW_API cw_task cw_graph_add_host(cw_graph *graph, const cw_task_params *params);

/* A copy. The arguments are a cw_read and a cw_write, of fixed regions that have the same extent
 * and element type and do not overlap. */
CW_API cw_task cw_graph_add_copy(cw_graph *graph, const cw_task_params *params);

/* A fill. The arguments are a cw_write of a fixed region, and a value of the data's type: one for
 * all channels, or one for each. */
CW_API cw_task cw_graph_add_fill(cw_graph *graph, const cw_task_params *params);

/* Brings the regions of its cw_read arguments to the host while other tasks run, so that a later
 * cw_data_read or cw_data_map finds them there. */
CW_API cw_task cw_graph_add_fetch(cw_graph *graph, const cw_task_params *params);

/* Makes `after` wait for `before`, whichever was added first. A cycle is refused on submission. */
CW_API cw_status cw_graph_add_edge(cw_graph *graph, cw_task before, cw_task after);

/* Replaces value arguments of a task, from position `first` on, for the runs submitted from now. */
CW_API cw_status cw_graph_set_values(cw_graph *graph, cw_task task, size_t first, cw_args values);

/* Says that nothing reads what a run of the graph leaves in some owned data, which a task of it
 * already has. The data is undefined after each run, and need not reach the host meanwhile. */
CW_API cw_status cw_graph_set_scratch(cw_graph *graph, cw_data *data);

/* Says whether a submission would be refused now, and runs nothing. */
CW_API cw_status cw_graph_validate(cw_graph *graph);

/* What clweave makes of one argument. The library owns this record and may add fields at its end.
 */
typedef struct cw_argument_plan {
    /* In the syntax of a job, such as "{read: u, at: [x, y], halo: 1}"; "" unless it is data. It
     * covers all that is touched, and `note` says where less than that is. */
    const char *text;
    const char *note; /* also why it is whole, or has been widened, with the source line; or "" */
    bool is_derived;  /* from the source, wholly or in part */
    bool is_written;  /* or updated, or reduced into */
} cw_argument_plan;

/* The same for a task. */
typedef struct cw_task_plan {
    unsigned split_axes;    /* a bit for each axis of the range along which it may be cut */
    const char *why_whole;  /* if there is none: the reason, with the source line; or else "" */
    const char *why_unread; /* if its kernel's source could not be read: why; or else "" */
    size_t argument_count;
    const cw_argument_plan *const *arguments;
    /* The consecutive tasks that become one launch with it, once that pays; both 0 if none do. */
    cw_task first_fused;
    size_t fused_count;
    const char *why_unfused; /* if it is not fused with the launch straight before it; or else "" */
} cw_task_plan;

/* Valid until the next call on the graph. NULL if the graph holds a mistake, or has no such task.
 */
CW_API const cw_task_plan *cw_graph_explain(cw_graph *graph, cw_task task);

/* Draws the tasks, the data and the edges between them in Graphviz's DOT language. */
CW_API cw_status cw_graph_write_dot(cw_graph *graph, const char *path);

/* ---- Inside a task's function ---- */

/* The data argument at `position` of a host task. Cleared if there is none. */
CW_API cw_view cw_call_view(const cw_call *call, size_t position);

/* The value argument at `position`, aligned for its scalars, or NULL if there is none. */
CW_API const void *cw_call_value(const cw_call *call, size_t position);

/* Whether the run has been cancelled or has failed, for long functions to stop early. */
CW_API bool cw_call_cancelled(const cw_call *call);

/* Gives the reason for the run's error message. Write `return cw_call_fail(call, "why");`. */
CW_API int cw_call_fail(cw_call *call, const char *reason);

/* ---- Runs ---- */

/* Called exactly once for an accepted run. `run` is valid during the call even if you hold no
 * handle to it. A callback may submit, read, and wait for other runs. */
typedef void (*cw_run_callback)(cw_run *run, cw_status status, void *user);

typedef struct cw_submit_params {
    size_t struct_size;
    cw_devices devices; /* narrows the choice of every task */
    int priority;       /* added to that of every task */
    cw_run_callback on_done;
    void *user;
} cw_submit_params;

/* Starts a run and returns CW_OK, or refuses it: then nothing has changed, no callback comes, and
 * cw_graph_error says why. Runs that share data take effect in the order of submission.
 *
 * `params` and `run` may be NULL. Otherwise *run is a handle to release; that of a refused run
 * holds the refusal. Submitted from another thread than the loop's, a run keeps the loop alive only
 * from the loop's next iteration. A callback can come before this returns: *run is set by then, and
 * the callback may use or release the graph. */
CW_API cw_status cw_graph_submit(cw_graph *graph, const cw_submit_params *params, cw_run **run);

/* Submits, and blocks until the run has ended. A run that could not be waited for is refused. */
CW_API cw_status cw_graph_run(cw_graph *graph);

/* Blocks until the run has ended, and returns how; its callback may come later. CW_ERROR_DEADLOCK
 * from a task's function, or if the run is behind a map made by this thread. */
CW_API cw_status cw_run_wait(cw_run *run);

/* The same, but for at most `seconds`: CW_PENDING if the run has not ended by then. */
CW_API cw_status cw_run_wait_for(cw_run *run, double seconds);

/* CW_PENDING, or how the run ended. */
CW_API cw_status cw_run_poll(cw_run *run);

/* Starts no more of the run's tasks. It ends once those under way have, and the earlier runs that
 * it waits for. What its unfinished tasks would have written becomes undefined, as after a failure.
 * It is too late once the next run of the graph has started behind this one. */
CW_API void cw_run_cancel(cw_run *run);

/* Why an ended run failed, and in which task (or 0). */
CW_API const char *cw_run_error(const cw_run *run);
CW_API cw_task cw_run_error_task(const cw_run *run);

/* Does not cancel the run, nor its callback. */
CW_API void cw_run_release(cw_run *run);

#ifdef __cplusplus
}
#else
#define CW_PARAMS(type, ...) (&(const struct type){.struct_size = sizeof(struct type), __VA_ARGS__})
#define cw_runtime_params(...) CW_PARAMS(cw_runtime_params, __VA_ARGS__)
#define cw_program_params(...) CW_PARAMS(cw_program_params, __VA_ARGS__)
#define cw_kernel_params(...) CW_PARAMS(cw_kernel_params, __VA_ARGS__)
#define cw_data_params(...) CW_PARAMS(cw_data_params, __VA_ARGS__)
#define cw_task_params(...) CW_PARAMS(cw_task_params, __VA_ARGS__)
#define cw_submit_params(...) CW_PARAMS(cw_submit_params, __VA_ARGS__)

#define CW_LIST(list, item, ...)                                                                   \
    ((list){(item[]){__VA_ARGS__}, sizeof((item[]){__VA_ARGS__}) / sizeof(item)})
#define CW_TASKS(...) CW_LIST(cw_tasks, cw_task, __VA_ARGS__)
#define CW_DEVICES(...) CW_LIST(cw_devices, cw_device *, __VA_ARGS__)
#endif

#endif
