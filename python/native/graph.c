/* Graph: tasks that are recorded once, and run many times. */
#include "native.h"

#include <stdlib.h>

typedef struct graph_object {
    PyObject ob_base;
    core_object *core;
    cw_graph *graph;
    size_t tasks;
    data_use *uses;
    size_t use_count;
    size_t merged_count; /* of those, when each data last had only one */
} graph_object;

static PyObject *graph_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    core_object *core = NULL;
    if (!PyArg_ParseTuple(args, "O!", native.core_type, &core) || !core_enter(core)) {
        return NULL;
    }
    graph_object *graph = (graph_object *)PyType_GenericAlloc(type, 0);
    if (graph) {
        graph->core = (core_object *)Py_NewRef((PyObject *)core);
        graph->graph = create_graph(core->runtime);
    }
    core_leave(core);
    return (PyObject *)graph;
}

static data_object *owner_of(data_usage *usage)
{
    return (data_object *)((char *)usage - offsetof(data_object, usage));
}

static void graph_dealloc(PyObject *self)
{
    graph_object *graph = (graph_object *)self;
    if (core_is_open(graph->core)) {
        cw_graph_release(graph->graph);
    }
    for (size_t i = 0; i < graph->use_count; i++) {
        Py_DECREF(owner_of(graph->uses[i].usage));
    }
    PyMem_Free(graph->uses);
    Py_DECREF(graph->core);
    free_object(self);
}

static bool reserve_uses(graph_object *graph, size_t more)
{
    size_t capacity = 16;
    while (capacity < graph->use_count + more) {
        capacity *= 2;
    }
    data_use *uses = PyMem_Realloc(graph->uses, capacity * sizeof *uses);
    graph->uses = uses ? uses : graph->uses;
    return uses != NULL;
}

PyObject *graph_add(PyObject *self, task *made)
{
    graph_object *graph = (graph_object *)self;
    if (!Py_IS_TYPE(self, native.graph_type) || graph->core != made->core || made->borrows) {
        PyErr_SetString(PyExc_TypeError, "the task cannot be recorded in this graph");
        return NULL;
    }
    cw_task number =
        reserve_uses(graph, made->use_count) ? made->add(graph->graph, &made->params) : 0;
    if (!number) {
        return PyErr_NoMemory();
    }
    for (size_t i = 0; i < made->use_count; i++) {
        Py_INCREF((PyObject *)owner_of(made->uses[i].usage));
        graph->uses[graph->use_count++] = made->uses[i];
    }
    graph->tasks++;
    return PyLong_FromSize_t(number);
}

/* Each is (task, position, bytes or the function of a host task). */
static bool set_values(graph_object *graph, PyObject *values, PyObject **heard)
{
    for (Py_ssize_t i = 0; i < PyList_Size(values); i++) {
        cw_task number = 0;
        size_t position = 0;
        PyObject *value = NULL;
        if (!PyArg_Parse(PyList_GetItem(values, i), "(nnO)", &number, &position, &value)) {
            return false;
        }
        cw_arg arg = PyBytes_Check(value)
                         ? cw_record(PyBytes_AsString(value), (size_t)PyBytes_Size(value))
                         : function_argument(value);
        cw_graph_set_values(graph->graph, number, position, cw_args_of(&arg, 1));
    }
    /* Regions follow the new values only here. The submission reports a refusal. */
    if (PyList_Size(values)) {
        log_listen(heard);
        cw_graph_validate(graph->graph);
        log_listen(NULL);
    }
    return true;
}

static int compare_uses(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const data_use *)left)->usage;
    uintptr_t b = (uintptr_t)((const data_use *)right)->usage;
    return (a > b) - (a < b);
}

/* Keeps one reference to each data, and none to what nothing else refers to. The library holds on
 * to that itself, and may then take it for a temporary. */
static void drop_unseen_data(graph_object *graph)
{
    if (graph->merged_count < graph->use_count) {
        qsort(graph->uses, graph->use_count, sizeof *graph->uses, compare_uses);
    }
    size_t kept = 0;
    for (size_t i = 0; i < graph->use_count; i++) {
        data_use use = graph->uses[i];
        PyObject *owner = (PyObject *)owner_of(use.usage);
        bool comes_again = i + 1 < graph->use_count && graph->uses[i + 1].usage == use.usage;
        if (comes_again) {
            graph->uses[i + 1].writes |= use.writes;
        }
        if (comes_again || Py_REFCNT(owner) == 1) {
            Py_DECREF(owner);
        } else {
            graph->uses[kept++] = use;
        }
    }
    graph->use_count = graph->merged_count = kept;
}

static PyObject *graph_run(PyObject *self, PyObject *args)
{
    graph_object *graph = (graph_object *)self;
    core_object *core = graph->core;
    PyObject *values = NULL;
    PyObject *functions = NULL;
    if (!PyArg_ParseTuple(args, "O!O", &PyList_Type, &values, &functions) || !core_enter(core)) {
        return NULL;
    }
    drop_unseen_data(graph);

    /* No other thread runs between setting the values and the submission. */
    PyObject *heard = NULL;
    bool started =
        wait_for_room(core) && set_values(graph, values, &heard) &&
        submit_graph(core, graph->graph, graph->tasks, graph->uses, graph->use_count, functions);
    started = log_warn(heard) && started;
    core_leave(core);
    return started ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {{"run", graph_run, METH_VARARGS, NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, graph_new},
    {Py_tp_dealloc, graph_dealloc},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec graph_spec = {"clweave._native.Graph", sizeof(graph_object), 0, Py_TPFLAGS_DEFAULT,
                          slots};
