/* Argument: a cw_arg, ready to be passed. Arrays and declarations are built on it. */
#include "native.h"

static void clear(argument_object *argument)
{
    PyMem_Free((void *)argument->arg.reads);
    argument->arg = cw_arg_of(0);
    Py_CLEAR(argument->data);
}

static void argument_dealloc(PyObject *self)
{
    clear((argument_object *)self);
    free_object(self);
}

static bool read_region(PyObject *axes, cw_region *region, uint64_t *key)
{
    *region = cw_whole();
    Py_ssize_t rank = PyTuple_Size(axes);
    for (Py_ssize_t i = 0; i < rank && i < 3; i++) {
        cw_axis *axis = &region->axes[i];
        if (!PyArg_Parse(PyTuple_GetItem(axes, i), "(iILnn)", &axis->kind, &axis->follows,
                         &axis->offset, &axis->count, &axis->halo)) {
            return false;
        }
        *key = mix(mix(*key, axis->kind + 4 * axis->follows), (uint64_t)axis->offset);
        *key = mix(mix(*key, axis->count), axis->halo);
    }
    region->rank = (unsigned)rank;
    return rank >= 0;
}

/* The first of `regions` is the argument's own. Further reads follow, and then `write_count`
 * further writes, which lie in the same allocation. */
static bool read_regions(PyObject *regions, size_t write_count, cw_arg *arg, uint64_t *key)
{
    Py_ssize_t count = PyTuple_Size(regions);
    if (count > 1) {
        size_t further = (size_t)count - 1;
        if (!(arg->reads = PyMem_Calloc(further, sizeof *arg->reads))) {
            PyErr_NoMemory();
            return false;
        }
        arg->write_count = write_count < further ? write_count : further;
        arg->read_count = further - arg->write_count;
        arg->writes = arg->reads + arg->read_count;
        *key = mix(*key, arg->write_count);
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        cw_region *region = i ? (cw_region *)&arg->reads[i - 1] : &arg->region;
        if (!read_region(PyTuple_GetItem(regions, i), region, key)) {
            return false;
        }
    }
    return true;
}

static PyObject *argument_bind_data(PyObject *self, PyObject *args)
{
    argument_object *argument = (argument_object *)self;
    data_object *data = NULL;
    cw_arg arg = cw_arg_of(CW_ARG_DATA);
    PyObject *regions = NULL;
    int wrap = 0;
    int as_integer = 0;
    size_t write_count = 0;
    cw_size range = {0};
    if (!PyArg_ParseTuple(args, "O!|iO!ppnO&", native.data_type, &data, &arg.mode, &PyTuple_Type,
                          &regions, &wrap, &as_integer, &write_count, read_size, &range)) {
        return NULL;
    }
    uint64_t key = mix(data->key, arg.mode * 4 + (unsigned)wrap * 2 + (unsigned)as_integer);
    /* Another thread may be passing it, so an argument is bound only once. */
    if ((regions && !read_regions(regions, write_count, &arg, &key)) || argument->arg.kind) {
        PyMem_Free((void *)arg.reads);
        return PyErr_Occurred() ? NULL : Py_NewRef(self);
    }
    arg.data = data->usage.data;
    arg.region.wrap = wrap;
    arg.as_integer = as_integer;
    argument->arg = arg;
    argument->data = (data_object *)Py_NewRef((PyObject *)data);
    argument->range = range;
    argument->key = key;
    return Py_NewRef(self);
}

static PyObject *argument_bind_local(PyObject *self, PyObject *args)
{
    argument_object *argument = (argument_object *)self;
    size_t count = 0;
    if (!PyArg_ParseTuple(args, "n", &count)) {
        return NULL;
    }
    argument->arg = cw_local(CW_RECORD, count);
    argument->key = mix(CW_ARG_LOCAL, count);
    Py_RETURN_NONE;
}

static PyObject *argument_bind_sampler(PyObject *self, PyObject *args)
{
    argument_object *argument = (argument_object *)self;
    unsigned filter = 0;
    unsigned edge = 0;
    int normalized = 0;
    if (!PyArg_ParseTuple(args, "IIp", &filter, &edge, &normalized)) {
        return NULL;
    }
    argument->arg = cw_sampler(filter, edge, normalized);
    argument->key = mix(mix(CW_ARG_SAMPLER, filter), edge * 2 + (unsigned)normalized);
    Py_RETURN_NONE;
}

/* Exports the NumPy array that the method _export returns. */
static int argument_get_buffer(PyObject *self, Py_buffer *buffer, int flags)
{
    buffer->obj = NULL;
    if (!PyObject_HasAttrString(self, "_export")) {
        PyErr_SetString(PyExc_TypeError, "this kind of argument has no buffer");
        return -1;
    }
    PyObject *array = PyObject_CallMethod(self, "_export", "i", flags & PyBUF_WRITABLE);
    int result = array ? PyObject_GetBuffer(array, buffer, flags) : -1;
    Py_XDECREF(array);
    return result;
}

static PyMethodDef methods[] = {
    {"_bind_data", argument_bind_data, METH_VARARGS, NULL},
    {"_bind_local", argument_bind_local, METH_VARARGS, NULL},
    {"_bind_sampler", argument_bind_sampler, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, PyType_GenericNew},
    {Py_tp_dealloc, argument_dealloc},
    {Py_tp_methods, methods},
    {Py_bf_getbuffer, argument_get_buffer},
    {0},
};

PyType_Spec argument_spec = {"clweave._native.Argument", sizeof(argument_object), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
