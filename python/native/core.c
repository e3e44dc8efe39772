/* Core: a runtime with its queue of batches. */
#include "native.h"

#include <structmember.h>

#include <time.h>

static const batch_span ALL_BATCHES = {0, UINT64_MAX};

bool core_is_open(const core_object *core)
{
    return core->runtime && core->forks == native.forks;
}

bool core_enter(core_object *core)
{
    if (core->forks != native.forks) {
        return raise_status(CW_ERROR_FORKED, "", NULL);
    }
    if (core->closing) {
        return raise_status(CW_ERROR_INVALID, "the runtime is closed", NULL);
    }
    if (in_host_function()) {
        return raise_status(CW_ERROR_DEADLOCK,
                            "the function of a host task cannot launch, read or wait; give it the "
                            "arrays that it needs as arguments",
                            NULL);
    }
    core->users++;
    return true;
}

void core_leave(core_object *core)
{
    core->users--;
}

static PyObject *core_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    cw_runtime_params params = {.struct_size = sizeof params};
    int no_zero_copy = 0;
    int check = 0;
    int no_infer = 0;
    int no_fuse = 0;
    int eager_fuse = 0;
    if (!PyArg_ParseTuple(args, "znppO&zO&nppp", &params.devices, &params.memory_limit,
                          &no_zero_copy, &check, read_path, &params.trace, &params.policy,
                          read_path, &params.cache, &params.host_threads, &no_infer, &no_fuse,
                          &eager_fuse)) {
        return NULL;
    }
    params.no_zero_copy = no_zero_copy;
    params.check = check;
    params.no_infer = no_infer;
    params.no_fuse = no_fuse;
    params.eager_fuse = eager_fuse;
    char *log = getenv("CLWEAVE_LOG");
    params.log = log_message;
    params.user = log && strcmp(log, "1") == 0 ? log : NULL;
    core_object *core = (core_object *)PyType_GenericAlloc(type, 0);
    if (!core) {
        return NULL;
    }
    core->forks = native.forks;
    PyThreadState *thread = PyEval_SaveThread();
    cw_runtime *runtime = cw_runtime_create(&params);
    PyEval_RestoreThread(thread);
    if (cw_runtime_status(runtime) != CW_OK) {
        raise_status(cw_runtime_status(runtime), cw_runtime_error(runtime), NULL);
    } else if (!(core->queue = queue_create(runtime))) {
        PyErr_NoMemory();
    } else {
        core->runtime = runtime;
        return (PyObject *)core;
    }
    cw_runtime_destroy(runtime);
    Py_DECREF(core);
    return NULL;
}

/* The package keeps a core until it has closed it, since closing blocks. */
static void core_dealloc(PyObject *self)
{
    Py_XDECREF(((core_object *)self)->progress);
    free_object(self);
}

/* Waits until no other thread is inside the core and no batch is pending. */
static bool drain(core_object *core)
{
    for (;;) {
        queue_cancel(core->queue);
        if (core->users == 0 && !queue_find_pending(core->queue, ALL_BATCHES)) {
            return true;
        }
        PyThreadState *thread = PyEval_SaveThread();
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
        PyEval_RestoreThread(thread);
        if (PyErr_CheckSignals() != 0) {
            return false;
        }
    }
}

static PyObject *core_close(PyObject *self, PyObject *unused)
{
    (void)unused;
    core_object *core = (core_object *)self;
    if (!core_is_open(core)) {
        Py_RETURN_NONE;
    }
    core->closing = true;
    if (!drain(core)) {
        return NULL;
    }
    collect_batches(core);
    batch *failure = core->failure;
    core->failure = NULL;
    release_batch(core, failure);

    cw_runtime *runtime = core->runtime;
    core->runtime = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    queue_stop(core->queue);
    cw_status status = cw_runtime_destroy(runtime);
    queue_destroy(core->queue);
    PyEval_RestoreThread(thread);
    if (status != CW_OK) {
        raise_status(status, "the runtime's trace could not be completed", NULL);
        return NULL;
    }
    Py_RETURN_NONE;
}

static PyObject *core_shut(PyObject *self, PyObject *unused)
{
    (void)unused;
    core_object *core = (core_object *)self;
    core->closing = true;
    if (core_is_open(core)) {
        queue_cancel(core->queue);
    }
    Py_RETURN_NONE;
}

static PyObject *describe(const cw_device *device)
{
    const cw_device_info *info = cw_device_describe(device);
    return Py_BuildValue("yyyyniNNnnnnnn", info->name, info->vendor, info->platform, info->driver,
                         info->index, (int)info->kind, PyBool_FromLong(info->zero_copy),
                         PyBool_FromLong(info->has_images), info->compute_units, info->memory_bytes,
                         info->budget_bytes, info->max_allocation_bytes, info->local_memory_bytes,
                         info->max_work_group);
}

static PyObject *core_device(core_object *core, PyObject *args)
{
    size_t position = 0;
    if (!PyArg_ParseTuple(args, "n", &position)) {
        return NULL;
    }
    const cw_device *device = cw_runtime_device(core->runtime, position);
    return device ? describe(device) : Py_NewRef(Py_None);
}

static PyObject *core_stats(core_object *core, PyObject *args)
{
    size_t position = 0;
    if (!PyArg_ParseTuple(args, "n", &position)) {
        return NULL;
    }
    cw_device_stats stats = {.struct_size = sizeof stats};
    cw_device_read_stats(cw_runtime_device(core->runtime, position), &stats);
    return Py_BuildValue("KdKKKKK", stats.launches, stats.busy_seconds, stats.bytes_in,
                         stats.bytes_out, stats.peak_bytes, stats.evicted_bytes,
                         stats.fused_launches);
}

static PyObject *core_flush(core_object *core, PyObject *args)
{
    (void)args;
    return PyLong_FromUnsignedLongLong(queue_flush(core->queue, ALL_BATCHES));
}

static PyObject *core_has_ended(core_object *core, PyObject *args)
{
    batch_span span;
    if (!PyArg_ParseTuple(args, "KK", &span.first, &span.last)) {
        return NULL;
    }
    return PyBool_FromLong(!queue_find_pending(core->queue, span));
}

static PyObject *core_wait(core_object *core, PyObject *args)
{
    batch_span span;
    bool done = PyArg_ParseTuple(args, "KK", &span.first, &span.last) && wait_for(core, span);
    return done ? Py_NewRef(Py_None) : NULL;
}

static PyObject *core_cancel(core_object *core, PyObject *args)
{
    (void)args;
    queue_cancel(core->queue);
    Py_RETURN_NONE;
}

static PyObject *core_watch(core_object *core, PyObject *args)
{
    int descriptor = 0;
    if (!PyArg_ParseTuple(args, "i", &descriptor)) {
        return NULL;
    }
    return queue_watch(core->queue, descriptor) ? Py_NewRef(Py_None) : PyErr_NoMemory();
}

/* This works while the core is closing, since the descriptor is closed next. */
static PyObject *core_unwatch(PyObject *self, PyObject *args)
{
    core_object *core = (core_object *)self;
    int descriptor = 0;
    if (!PyArg_ParseTuple(args, "i", &descriptor)) {
        return NULL;
    }
    if (core_is_open(core)) {
        queue_unwatch(core->queue, descriptor);
    }
    Py_RETURN_NONE;
}

static PyObject *core_trace(core_object *core, PyObject *args)
{
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "|y", &path)) {
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    cw_status status = path ? cw_trace_start(core->runtime, path) : cw_trace_stop(core->runtime);
    PyEval_RestoreThread(thread);
    if (status != CW_OK) {
        raise_status(status,
                     status == CW_ERROR_INVALID ? "the runtime is already being traced"
                                                : "the trace could not be written",
                     NULL);
        return NULL;
    }
    Py_RETURN_NONE;
}

/* A task that is given no graph, not even None, is in no batch either. */
static PyObject *add_task(core_object *core, add_function add, PyObject *args)
{
    PyObject *arguments = NULL;
    PyObject *graph = NULL;
    PyObject *function = NULL;
    const char *name = NULL;
    task made;
    if (!PyArg_ParseTuple(args, "O!|OOz", &PyTuple_Type, &arguments, &graph, &function, &name) ||
        !task_begin(&made, core, add, (size_t)PyTuple_Size(arguments) + 1)) {
        return NULL;
    }
    made.params.name = name;
    bool taken = true;
    for (Py_ssize_t i = 0; taken && i < PyTuple_Size(arguments); i++) {
        taken = task_take(&made, PyTuple_GetItem(arguments, i), NULL);
    }
    taken = taken && (!function || task_take_function(&made, function));
    PyObject *result = !taken  ? NULL
                       : graph ? task_finish(&made, graph)
                               : task_finish_unbatched(&made);
    task_end(&made);
    return result;
}

static PyObject *core_copy(PyObject *self, PyObject *args)
{
    return add_task((core_object *)self, cw_graph_add_copy, args);
}

static PyObject *core_fill(PyObject *self, PyObject *args)
{
    return add_task((core_object *)self, cw_graph_add_fill, args);
}

static PyObject *core_host(PyObject *self, PyObject *args)
{
    return add_task((core_object *)self, cw_graph_add_host, args);
}

static PyObject *core_in_host_function(PyObject *self, PyObject *unused)
{
    (void)self;
    (void)unused;
    return PyBool_FromLong(in_host_function());
}

/* Defines NAME_inside, which calls the method NAME inside the core. */
#define INSIDE(name)                                                                               \
    static PyObject *name##_inside(PyObject *self, PyObject *args)                                 \
    {                                                                                              \
        core_object *core = (core_object *)self;                                                   \
        if (!core_enter(core)) {                                                                   \
            return NULL;                                                                           \
        }                                                                                          \
        PyObject *result = name(core, args);                                                       \
        core_leave(core);                                                                          \
        return result;                                                                             \
    }
INSIDE(core_device)
INSIDE(core_stats)
INSIDE(core_flush)
INSIDE(core_has_ended)
INSIDE(core_wait)
INSIDE(core_cancel)
INSIDE(core_watch)
INSIDE(core_trace)

static PyMethodDef methods[] = {
    {"close", core_close, METH_NOARGS, NULL},
    {"shut", core_shut, METH_NOARGS, NULL},
    {"device", core_device_inside, METH_VARARGS, NULL},
    {"stats", core_stats_inside, METH_VARARGS, NULL},
    {"flush", core_flush_inside, METH_NOARGS, NULL},
    {"has_ended", core_has_ended_inside, METH_VARARGS, NULL},
    {"wait", core_wait_inside, METH_VARARGS, NULL},
    {"cancel", core_cancel_inside, METH_NOARGS, NULL},
    {"watch", core_watch_inside, METH_VARARGS, NULL},
    {"unwatch", core_unwatch, METH_VARARGS, NULL},
    {"trace", core_trace_inside, METH_VARARGS, NULL},
    {"copy", core_copy, METH_VARARGS, NULL},
    {"fill", core_fill, METH_VARARGS, NULL},
    {"host", core_host, METH_VARARGS, NULL},
    {"in_host_function", core_in_host_function, METH_NOARGS, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"closed", T_BOOL, offsetof(core_object, closing), READONLY, NULL},
    {"recordings", T_PYSSIZET, offsetof(core_object, recordings), 0, NULL},
    {"progress", T_OBJECT_EX, offsetof(core_object, progress), 0, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, core_new},
    {Py_tp_dealloc, core_dealloc},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {0},
};

PyType_Spec core_spec = {"clweave._native.Core", sizeof(core_object), 0, Py_TPFLAGS_DEFAULT, slots};
