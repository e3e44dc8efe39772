/* Puts a task together, has it checked, and sends it to the open batch, a graph or its own run. */
#include "native.h"

#include "common/kinds.h"

bool task_begin(task *made, core_object *core, add_function add, size_t argument_count)
{
    if (!core_enter(core)) {
        return false;
    }
    bool usual = argument_count <= USUAL_ARGUMENTS;
    made->core = core;
    made->add = add;
    made->signature = (uintptr_t)add;
    made->kept = NULL;
    made->borrows = false;
    made->may_widen = false;
    made->value_type = CW_RECORD;
    made->args = usual ? made->usual_args : PyMem_Calloc(argument_count, sizeof *made->args);
    made->uses = usual ? made->usual_uses : PyMem_Calloc(argument_count, sizeof *made->uses);
    made->use_count = 0;
    made->params =
        (cw_task_params){.struct_size = sizeof made->params, .args = cw_args_of(made->args, 0)};
    if (!made->args || !made->uses) {
        task_end(made);
        PyErr_NoMemory();
        return false;
    }
    return true;
}

void task_end(task *made)
{
    if (made->args != made->usual_args) {
        PyMem_Free(made->args);
        PyMem_Free(made->uses);
    }
    Py_XDECREF(made->kept);
    core_leave(made->core);
}

bool task_keep(task *made, PyObject *object)
{
    return (made->kept || (made->kept = PyList_New(0))) && PyList_Append(made->kept, object) == 0;
}

static void append(task *made, cw_arg arg, uint64_t key)
{
    made->args[made->params.args.count++] = arg;
    made->signature = mix(made->signature, key);
}

/* What a kernel touches, and so whether its launch is valid, may depend on any integer. */
void task_take_value(task *made, cw_arg arg, const cw_parameter *parameter)
{
    uint64_t key = arg.count * 16 + arg.type;
    if (parameter && !cwi_is_float(parameter->type)) {
        const unsigned char *bytes = arg.values ? arg.values : arg.scalar;
        size_t size = arg.count * (arg.type == CW_RECORD ? 1 : cw_type_bytes(arg.type));
        for (size_t i = 0; i < size; i++) {
            key = mix(key, bytes[i]);
        }
    }
    append(made, arg, key);
}

bool task_take_data(task *made, data_object *data, cw_arg arg, const cw_parameter *parameter)
{
    if (data->core != made->core) {
        return raise_status(CW_ERROR_INVALID, "an array belongs to another runtime", NULL);
    }
    bool reads = arg.mode == CW_READ || arg.mode == CW_UNUSED ||
                 (arg.mode == CW_AUTO && parameter && parameter->read_only);
    made->may_widen |= reads && parameter && !parameter->read_only;
    made->uses[made->use_count++] = (data_use){&data_root(data)->usage, !reads};
    append(made, arg, data->key);
    if (data_root(data)->borrowed.obj) {
        made->borrows = true;
        return task_keep(made, (PyObject *)data);
    }
    return true;
}

bool task_take(task *made, PyObject *object, const cw_parameter *parameter)
{
    if (object == Py_None) {
        append(made, cw_null(), CW_ARG_NULL);
        return true;
    }
    if (PyBytes_Check(object)) {
        size_t unit = made->value_type == CW_RECORD ? 1 : cw_type_bytes(made->value_type);
        size_t count = (size_t)PyBytes_Size(object) / unit;
        cw_arg value = cw_vector(made->value_type, count, PyBytes_AsString(object));
        task_take_value(made, value, parameter);
        return true;
    }
    if (!PyObject_TypeCheck(object, native.argument_type)) {
        PyErr_SetString(PyExc_TypeError, "an argument is an Argument, bytes or None");
        return false;
    }
    const argument_object *argument = (argument_object *)object;
    cw_arg arg = argument->arg;
    made->signature = mix(made->signature, argument->key);
    if (arg.kind == CW_ARG_DATA) {
        made->value_type = made->add == cw_graph_add_fill ? argument->data->type : CW_RECORD;
        return task_take_data(made, argument->data, arg, parameter);
    }
    if (arg.kind == CW_ARG_LOCAL && parameter && parameter->bytes &&
        __builtin_mul_overflow(arg.count, parameter->bytes, &arg.count)) {
        arg.count = SIZE_MAX;
    }
    append(made, arg, 0);
    return true;
}

static bool raise_graph_error(cw_graph *graph, cw_status status)
{
    return raise_status(status, cw_graph_error(graph), NULL);
}

/* A graph of just this task, to be released. NULL if a warning about it was raised. */
static cw_graph *create_own_graph(task *made)
{
    cw_graph *graph = create_graph(made->core->runtime);
    PyObject *heard = NULL;
    log_listen(&heard);
    made->add(graph, &made->params);
    log_listen(NULL);
    if (log_warn(heard)) {
        return graph;
    }
    cw_graph_release(graph);
    return NULL;
}

/* Notes the writes that the library has found and the task does not declare; false if none. */
static bool note_further_writes(task *made, cw_graph *own)
{
    const cw_task_plan *plan = made->may_widen ? cw_graph_explain(own, 1) : NULL;
    data_use *use = made->uses;
    bool found = false;
    for (size_t i = 0; plan && i < made->params.args.count; i++) {
        if (made->args[i].kind == CW_ARG_DATA) {
            found |= !use->writes && plan->arguments[i]->is_written;
            use++->writes |= plan->arguments[i]->is_written;
        }
    }
    return found;
}

/* A mistake spoils a whole graph, so a task is first tried in one of its own. A loop repeats its
 * tasks, and pays for that only once. */
static bool check(task *made)
{
    uint64_t *known = &made->core->known_tasks[made->signature % KNOWN_TASKS];
    if (*known == made->signature) {
        return true;
    }
    cw_graph *trial = create_own_graph(made);
    if (!trial) {
        return false;
    }
    cw_status status = cw_graph_validate(trial);
    /* What it reads may be written by tasks that have not been submitted. */
    bool valid =
        status == CW_OK || status == CW_ERROR_UNDEFINED || raise_graph_error(trial, status);
    if (valid && !note_further_writes(made, trial)) {
        *known = made->signature;
    }
    cw_graph_release(trial);
    return valid;
}

batch *submit_graph(core_object *core, cw_graph *graph, size_t tasks, const data_use *uses,
                    size_t use_count, PyObject *kept)
{
    batch *own = queue_submit(core->queue, graph, tasks, uses, use_count);
    if (own) {
        own->kept = Py_XNewRef(kept);
        return own;
    }
    /* An earlier failure is the cause of most refusals, and tells more. */
    cw_status status = cw_graph_validate(graph);
    if (status != CW_ERROR_UNDEFINED || wait_for(core, (batch_span){0, 0})) {
        raise_graph_error(graph, status == CW_OK ? CW_ERROR_NO_MEMORY : status);
    }
    return NULL;
}

/* A kernel cannot be stopped, so after a signal the batch goes on holding the borrowed arrays. */
static bool wait_for_own(core_object *core, batch *own)
{
    own->references++;
    bool done = wait_for(core, (batch_span){own->number, own->number});
    if (!done) {
        own->cancelled = true;
        cw_run_cancel(own->run);
    } else if (cw_run_poll(own->run) != CW_OK) {
        /* It was cancelled, or another thread's wait has taken the failure. */
        done = raise_status(cw_run_poll(own->run), cw_run_error(own->run), NULL);
    }
    release_batch(core, own);
    return done;
}

/* A run holds all its data until it ends, so one that may take long is kept apart from others. */
static bool run_alone(task *made)
{
    cw_graph *graph = create_own_graph(made);
    if (!graph) {
        return false;
    }
    note_further_writes(made, graph);
    batch *own = submit_graph(made->core, graph, 1, made->uses, made->use_count, made->kept);
    cw_graph_release(graph);
    return own && (!made->borrows || wait_for_own(made->core, own));
}

static bool add_to_batch(task *made)
{
    return queue_add(made->core->queue, made->add, &made->params, made->uses, made->use_count) ||
           raise_status(CW_ERROR_NO_MEMORY, cw_status_text(CW_ERROR_NO_MEMORY), NULL);
}

PyObject *task_finish(task *made, PyObject *graph)
{
    if (graph != Py_None) {
        return check(made) ? graph_add(graph, made) : NULL;
    }
    bool started = wait_for_room(made->core) &&
                   (made->kept ? run_alone(made) : check(made) && add_to_batch(made));
    return started ? Py_NewRef(Py_None) : NULL;
}

/* The library only notes a fill of a whole array, so nobody has to wait for this run. */
PyObject *task_finish_unbatched(task *made)
{
    cw_graph *graph = create_own_graph(made);
    if (!graph) {
        return NULL;
    }
    cw_status status = cw_graph_submit(graph, NULL, NULL);
    bool started = status == CW_OK || raise_graph_error(graph, status);
    cw_graph_release(graph);
    return started ? Py_NewRef(Py_None) : NULL;
}

static PyObject *describe_plan(const cw_task_plan *plan)
{
    PyObject *arguments = PyList_New(0);
    for (size_t i = 0; arguments && i < plan->argument_count; i++) {
        const cw_argument_plan *each = plan->arguments[i];
        PyObject *fields =
            Py_BuildValue("yyNN", each->text, each->note, PyBool_FromLong(each->is_derived),
                          PyBool_FromLong(each->is_written));
        if (!fields || PyList_Append(arguments, fields) != 0) {
            Py_CLEAR(arguments);
        }
        Py_XDECREF(fields);
    }
    return Py_BuildValue("IyyN", plan->split_axes, plan->why_whole, plan->why_unread, arguments);
}

PyObject *task_explain(task *made)
{
    cw_graph *graph = create_own_graph(made);
    if (!graph) {
        return NULL;
    }
    const cw_task_plan *plan = cw_graph_explain(graph, 1);
    PyObject *result = plan ? describe_plan(plan) : NULL;
    if (!plan) {
        cw_status status = cw_graph_status(graph);
        raise_graph_error(graph, status == CW_OK ? CW_ERROR_NO_MEMORY : status);
    }
    cw_graph_release(graph);
    return result;
}
