/* Program and Kernel: their creation, and their signatures. */
#include "native.h"

typedef struct program_object {
    PyObject ob_base;
    core_object *core;
    cw_program *program;
} program_object;

static PyObject *program_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    core_object *core = NULL;
    cw_program_params params = {.struct_size = sizeof params};
    if (!PyArg_ParseTuple(args, "O!zO&z", native.core_type, &core, &params.source, read_path,
                          &params.file, &params.options) ||
        !core_enter(core)) {
        return NULL;
    }
    program_object *program = (program_object *)PyType_GenericAlloc(type, 0);
    if (program) {
        program->core = (core_object *)Py_NewRef((PyObject *)core);
        PyThreadState *thread = PyEval_SaveThread();
        program->program = cw_program_create(core->runtime, &params);
        PyEval_RestoreThread(thread);
        cw_status status = cw_program_status(program->program);
        if (status != CW_OK) {
            raise_status(status, cw_program_error(program->program), NULL);
            Py_CLEAR(program);
        }
    }
    core_leave(core);
    return (PyObject *)program;
}

static void program_dealloc(PyObject *self)
{
    program_object *program = (program_object *)self;
    if (core_is_open(program->core)) {
        cw_program_release(program->program);
    }
    Py_DECREF(program->core);
    free_object(self);
}

static PyObject *program_kernel_name(PyObject *self, PyObject *args)
{
    program_object *program = (program_object *)self;
    size_t position = 0;
    if (!PyArg_ParseTuple(args, "n", &position) || !core_enter(program->core)) {
        return NULL;
    }
    PyObject *name = Py_BuildValue("z", cw_program_kernel_name(program->program, position));
    core_leave(program->core);
    return name;
}

static PyMethodDef program_methods[] = {
    {"kernel_name", program_kernel_name, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot program_slots[] = {
    {Py_tp_new, program_new},
    {Py_tp_dealloc, program_dealloc},
    {Py_tp_methods, program_methods},
    {0},
};

PyType_Spec program_spec = {"clweave._native.Program", sizeof(program_object), 0,
                            Py_TPFLAGS_DEFAULT, program_slots};

static bool read_signature(kernel_object *kernel)
{
    cw_status status = cw_kernel_status(kernel->kernel);
    if (status != CW_OK) {
        return raise_status(status, cw_kernel_error(kernel->kernel), NULL);
    }
    size_t count = 0;
    while (cw_kernel_parameter(kernel->kernel, count)) {
        count++;
    }
    if (!(kernel->parameters = PyMem_Calloc(count + 1, sizeof *kernel->parameters))) {
        PyErr_NoMemory();
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        kernel->parameters[i] = cw_kernel_parameter(kernel->kernel, i);
    }
    kernel->parameter_count = count;
    return true;
}

static PyObject *kernel_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    program_object *program = NULL;
    const char *name = NULL;
    PyObject *runtime = NULL; /* for the subclass */
    if (!PyArg_ParseTuple(args, "O!sO", native.program_type, &program, &name, &runtime) ||
        !core_enter(program->core)) {
        return NULL;
    }
    core_object *core = program->core;
    kernel_object *kernel = (kernel_object *)PyType_GenericAlloc(type, 0);
    if (kernel) {
        kernel->core = (core_object *)Py_NewRef((PyObject *)core);
        kernel->key = unique_key();
        PyThreadState *thread = PyEval_SaveThread();
        kernel->kernel = cw_kernel_create(
            core->runtime, cw_kernel_params(.program = program->program, .name = name));
        PyEval_RestoreThread(thread);
        if (!read_signature(kernel)) {
            Py_CLEAR(kernel);
        }
    }
    core_leave(core);
    return (PyObject *)kernel;
}

static void kernel_dealloc(PyObject *self)
{
    kernel_object *kernel = (kernel_object *)self;
    if (core_is_open(kernel->core)) {
        cw_kernel_release(kernel->kernel);
    }
    PyMem_Free((void *)kernel->parameters);
    Py_DECREF(kernel->core);
    free_object(self);
}

static PyObject *kernel_parameter(PyObject *self, PyObject *args)
{
    kernel_object *kernel = (kernel_object *)self;
    size_t position = 0;
    if (!PyArg_ParseTuple(args, "n", &position) || !core_enter(kernel->core)) {
        return NULL;
    }
    const cw_parameter *found = cw_kernel_parameter(kernel->kernel, position);
    PyObject *result =
        found ? Py_BuildValue("ssiiNnn", found->name, found->type_name, (int)found->kind,
                              (int)found->type, PyBool_FromLong(found->read_only), found->width,
                              found->bytes)
              : Py_NewRef(Py_None);
    core_leave(kernel->core);
    return result;
}

static PyMethodDef kernel_methods[] = {
    {"_parameter", kernel_parameter, METH_VARARGS, NULL},
    {"_launch", kernel_launch, METH_VARARGS, NULL},
    {"_explain", kernel_explain, METH_VARARGS, NULL},
    {"_range", kernel_range, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot kernel_slots[] = {
    {Py_tp_new, kernel_new},
    {Py_tp_dealloc, kernel_dealloc},
    {Py_tp_call, kernel_call},
    {Py_tp_methods, kernel_methods},
    {0},
};

PyType_Spec kernel_spec = {"clweave._native.Kernel", sizeof(kernel_object), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, kernel_slots};
