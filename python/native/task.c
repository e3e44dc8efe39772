/* Puts a task together, has it checked, and sends it to the open batch, a graph or its own run. */
#include "native.h"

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

void task_take_value(task *made, cw_arg arg)
{
    append(made, arg, arg.count * 16 + arg.type);
}

bool task_take_data(task *made, data_object *data, cw_arg arg, const cw_parameter *parameter)
{
    if (data->core != made->core) {
        return raise_status(CW_ERROR_INVALID, "an array belongs to another runtime", NULL);
    }
    bool reads = arg.mode == CW_READ || (arg.mode == CW_AUTO && parameter && parameter->read_only);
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
        task_take_value(made, cw_vector(made->value_type, count, PyBytes_AsString(object)));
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

/* A mistake spoils a whole graph, so a task is first tried in one of its own. A loop repeats its
 * tasks, and pays for that only once. */
static bool check(task *made)
{
    uint64_t *known = &made->core->known_tasks[made->signature % KNOWN_TASKS];
    if (*known == made->signature) {
        return true;
    }
    cw_graph *trial = create_graph(made->core->runtime);
    made->add(trial, &made->params);
    cw_status status = cw_graph_validate(trial);
    /* What it reads may be written by tasks that have not been submitted. */
    bool valid =
        status == CW_OK || status == CW_ERROR_UNDEFINED || raise_graph_error(trial, status);
    cw_graph_release(trial);
    if (valid) {
        *known = made->signature;
    }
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
    cw_graph *graph = create_graph(made->core->runtime);
    made->add(graph, &made->params);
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
