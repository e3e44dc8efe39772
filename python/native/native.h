/* The extension module clweave._native: the public C API as a few types, and the hot path of a
 * launch. clweave/_native.pyi describes what Python sees.
 *
 * Closing a core frees all of the library's handles, and any call into Python may let another
 * thread close it. So code that uses a handle runs between core_enter and core_leave, which closing
 * waits for. Functions that can fail return false or NULL with an exception set. */
#ifndef CLWEAVE_PYTHON_NATIVE_H
#define CLWEAVE_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "queue.h"

#include <stdlib.h>
#include <string.h>

/* ---- module.c ---- */

typedef struct module_state {
    PyTypeObject *core_type;
    PyTypeObject *data_type;
    PyTypeObject *argument_type;
    PyTypeObject *program_type;
    PyTypeObject *kernel_type;
    PyTypeObject *graph_type;
    PyObject *errors; /* the module clweave._errors */
    PyTypeObject *ndarray;
    PyTypeObject *numpy_integer;
    PyTypeObject *numpy_floating;
    unsigned forks; /* that lie between this process and the one that imported the module */
} module_state;

extern module_state native;

/* Raises the exception for a status. `kept` may hold the function that failed. Returns false. */
bool raise_status(cw_status status, const char *message, PyObject *kept);

/* Frees an object whose fields have been cleared. */
void free_object(PyObject *object);

/* Reads bytes, or None to leave the path NULL; a converter for "O&". */
int read_path(PyObject *bytes, void *path);

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

/* A number that no other object has had. */
uint64_t unique_key(void);

/* ---- log.c ---- */

/* A cw_log_function. Unless `prints` is NULL, what nobody listens to goes to standard error. */
void log_message(const char *message, void *prints);

/* Until it is called with NULL, this thread's messages are added to `*heard`: bytes, or NULL. */
void log_listen(PyObject **heard);

/* Warns of those, and takes them over. False if there is an exception, as a filter may raise. */
bool log_warn(PyObject *heard);

/* ---- core.c ---- */

enum { MOST_DEVICES = 64, KNOWN_TASKS = 2048 };

typedef struct core_object {
    PyObject ob_base;
    cw_runtime *runtime; /* NULL once it is closed */
    task_queue *queue;
    unsigned forks;
    bool closing;
    size_t users;
    Py_ssize_t recordings;             /* of graphs, in any thread */
    PyObject *progress;                /* makes the display of a long wait, or is NULL */
    batch *failure;                    /* the first that has not been raised */
    uint64_t known_tasks[KNOWN_TASKS]; /* the signatures of tasks that the library has accepted */
} core_object;

extern PyType_Spec core_spec;

bool core_enter(core_object *core);
void core_leave(core_object *core);

/* Whether its handles still exist, and are this process's to release. */
bool core_is_open(const core_object *core);

/* ---- wait.c ---- */

/* Lets go of the batches that have ended, and notes the first failure. */
void collect_batches(core_object *core);
void release_batch(core_object *core, batch *released);

/* These release the GIL, and end early on a signal whose handler raises. They raise a failure. */
bool wait_for(core_object *core, batch_span span);
bool wait_for_room(core_object *core);

/* ---- data.c ---- */

typedef struct data_object {
    PyObject ob_base;
    core_object *core;
    struct data_object *base; /* of a view: the data that has the elements */
    data_usage usage;         /* only its `data` counts in a view */
    cw_type type;
    size_t element_bytes;
    uint64_t key;
    Py_buffer borrowed; /* its `obj` is NULL for owned data */
} data_object;

extern PyType_Spec data_spec;

/* Takes over `borrowed`, which may be NULL, on failure too. Call it inside the core. */
data_object *data_create(core_object *core, cw_data_params params, Py_buffer *borrowed);

static inline data_object *data_root(data_object *data)
{
    return data->base ? data->base : data;
}

/* Reads a sequence of 1 to 3 sizes in the order x, y, z; a converter for "O&". */
int read_size(PyObject *sequence, void *size);

/* ---- argument.c ---- */

typedef struct argument_object {
    PyObject ob_base;
    cw_arg arg; /* of kind 0 until it is bound */
    data_object *data;
    cw_size range; /* the only one that its region is right for, or of rank 0 */
    uint64_t key;
} argument_object;

extern PyType_Spec argument_spec;

/* ---- task.c ---- */

enum { USUAL_ARGUMENTS = 16 };

/* A task on its way to the library. */
typedef struct task {
    core_object *core;
    add_function add;
    cw_task_params params;
    uint64_t signature; /* all that decides whether it is valid */
    PyObject *kept;     /* a list of what must live until it ends, or NULL */
    bool borrows;
    bool may_widen;     /* the library may find that it writes what it only declares to read */
    cw_type value_type; /* of an argument given as bytes; a fill takes its data's */

    cw_arg *args;
    data_use *uses;
    size_t use_count;
    cw_arg usual_args[USUAL_ARGUMENTS];
    data_use usual_uses[USUAL_ARGUMENTS];
} task;

/* Enters the core. After true, task_end must follow. */
bool task_begin(task *made, core_object *core, add_function add, size_t argument_count);
void task_end(task *made);

/* These append an argument. `parameter` is NULL except in a launch. */
bool task_take(task *made, PyObject *object, const cw_parameter *parameter);
bool task_take_data(task *made, data_object *data, cw_arg arg, const cw_parameter *parameter);
void task_take_value(task *made, cw_arg arg, const cw_parameter *parameter);

bool task_keep(task *made, PyObject *object);

/* Adds it to a graph and returns its number; or, for None, starts it and returns None. */
PyObject *task_finish(task *made, PyObject *graph);

/* For the first fill of new data: starts it at once, ahead of the open batch. */
PyObject *task_finish_unbatched(task *made);

/* Returns the fields of its cw_task_plan, and starts nothing. */
PyObject *task_explain(task *made);

/* Submits a graph as a batch of its own, which holds `kept`. Returns NULL if it is refused. */
batch *submit_graph(core_object *core, cw_graph *graph, size_t tasks, const data_use *uses,
                    size_t use_count, PyObject *kept);

/* ---- host.c ---- */

/* Appends the last argument of a host task: the callable. */
bool task_take_function(task *made, PyObject *function);

/* The value of that argument. */
cw_arg function_argument(PyObject *function);

bool in_host_function(void);

/* ---- graph.c, program.c ---- */

typedef struct kernel_object {
    PyObject ob_base;
    core_object *core;
    cw_kernel *kernel;
    const cw_parameter **parameters;
    size_t parameter_count;
    uint64_t key;
} kernel_object;

extern PyType_Spec graph_spec;
extern PyType_Spec program_spec;
extern PyType_Spec kernel_spec;

/* Returns the number of the task, which is known to be valid. */
PyObject *graph_add(PyObject *graph, task *made);

/* ---- launch.c ---- */

PyObject *kernel_call(PyObject *self, PyObject *args, PyObject *options);
PyObject *kernel_launch(PyObject *self, PyObject *args);
PyObject *kernel_explain(PyObject *self, PyObject *args);
PyObject *kernel_range(PyObject *self, PyObject *args);

/* ---- options.c ---- */

/* Reads the keywords of a launch into the task. `devices` must last as long as that. */
bool read_options(task *made, PyObject *kernel, PyObject *options, cw_device **devices);

#endif
