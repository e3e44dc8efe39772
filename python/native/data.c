/* Data: owned or borrowed data of the library, or a view of some. */
#include "native.h"

#include <clweave/view.h>

/* Signals are handled between the slabs of a larger copy. */
enum { SLAB_BYTES = 256 << 20 };

int read_size(PyObject *sequence, void *size)
{
    size_t extent[3] = {1, 1, 1};
    if (!PyTuple_Check(sequence)) {
        PyErr_SetString(PyExc_TypeError, "a size is a tuple");
        return 0;
    }
    int parsed = PyArg_ParseTuple(sequence, "n|nn", &extent[0], &extent[1], &extent[2]);
    *(cw_size *)size = (cw_size){(size_t)PyTuple_Size(sequence), extent[0], extent[1], extent[2]};
    return parsed;
}

static size_t element_bytes_of(const cw_data_params *params)
{
    return params->record_bytes + cw_type_bytes(params->type) * params->channels;
}

static data_object *wrap(core_object *core, cw_data *handle, cw_type type, size_t element_bytes)
{
    data_object *data = NULL;
    if (cw_data_status(handle) == CW_OK) {
        data = (data_object *)PyType_GenericAlloc(native.data_type, 0);
    } else {
        raise_status(cw_data_status(handle), cw_data_error(handle), NULL);
    }
    if (!data) {
        cw_data_release(handle);
        return NULL;
    }
    cw_size size = cw_data_size(handle);
    data->core = (core_object *)Py_NewRef((PyObject *)core);
    data->usage = (data_usage){.data = handle, .bytes = size.x * size.y * size.z * element_bytes};
    data->type = type;
    data->element_bytes = element_bytes;
    data->key = unique_key();
    return data;
}

data_object *data_create(core_object *core, cw_data_params params, Py_buffer *borrowed)
{
    params.struct_size = sizeof params;
    if (borrowed) {
        params.host = borrowed->buf;
        params.read_only = borrowed->readonly;
    }
    data_object *data =
        wrap(core, cw_data_create(core->runtime, &params), params.type, element_bytes_of(&params));
    if (data && borrowed) {
        data->borrowed = *borrowed;
    } else if (data) {
        queue_track(core->queue, &data->usage);
    } else if (borrowed) {
        PyBuffer_Release(borrowed);
    }
    return data;
}

static int read_form(PyObject *form, void *address)
{
    cw_data_params *params = address;
    *params = (cw_data_params){.struct_size = sizeof *params};
    return PyArg_Parse(form, "(innO&)", &params->type, &params->channels, &params->record_bytes,
                       read_size, &params->size);
}

static PyObject *data_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)type;
    (void)keywords;
    core_object *core = NULL;
    cw_data_params params;
    const char *name = NULL;
    PyObject *host = NULL;
    Py_buffer buffer;
    if (!PyArg_ParseTuple(args, "O!O&z|O", native.core_type, &core, read_form, &params, &name,
                          &host) ||
        !core_enter(core)) {
        return NULL;
    }
    params.name = name;
    data_object *data = NULL;
    if (!host || PyObject_GetBuffer(host, &buffer, PyBUF_C_CONTIGUOUS) == 0) {
        data = data_create(core, params, host ? &buffer : NULL);
    }
    core_leave(core);
    return (PyObject *)data;
}

static void data_dealloc(PyObject *self)
{
    data_object *data = (data_object *)self;
    if (core_is_open(data->core)) {
        if (data->usage.link) {
            queue_forget(data->core->queue, &data->usage);
        }
        cw_data_release(data->usage.data);
    }
    PyBuffer_Release(&data->borrowed);
    Py_XDECREF((PyObject *)data->base);
    Py_DECREF(data->core);
    free_object(self);
}

static PyObject *view_of(data_object *data, cw_data *handle, cw_type type, size_t element_bytes)
{
    data_object *view = wrap(data->core, handle, type, element_bytes);
    if (view) {
        view->base = (data_object *)Py_NewRef((PyObject *)data_root(data));
    }
    core_leave(data->core);
    return (PyObject *)view;
}

static PyObject *data_slice(PyObject *self, PyObject *args)
{
    data_object *data = (data_object *)self;
    cw_size origin;
    cw_size extent;
    if (!PyArg_ParseTuple(args, "O&O&", read_size, &origin, read_size, &extent) ||
        !core_enter(data->core)) {
        return NULL;
    }
    cw_box box = cw_box3(origin.x, origin.y, origin.z, extent.x, extent.y, extent.z);
    box.rank = extent.rank;
    return view_of(data, cw_data_slice(data->usage.data, box), data->type, data->element_bytes);
}

static PyObject *data_reshape(PyObject *self, PyObject *form)
{
    data_object *data = (data_object *)self;
    cw_data_params params;
    if (!read_form(form, &params) || !core_enter(data->core)) {
        return NULL;
    }
    return view_of(data, cw_data_reshape(data->usage.data, &params), params.type,
                   element_bytes_of(&params));
}

/* The library's own wait cannot be interrupted, so it must find nothing to wait for. */
static bool wait_for_turn(data_object *data, bool writes)
{
    const data_usage *usage = &data_root(data)->usage;
    return wait_for(data->core, writes ? (batch_span){0, usage->used}
                                       : (batch_span){usage->written, usage->written});
}

static bool copy_slabs(data_object *data, char *packed, bool writes)
{
    cw_data *handle = data->usage.data;
    cw_size size = cw_data_size(handle);
    cw_box box = {size.rank, {0}, {size.x, size.y, size.z}};
    size_t axis = size.rank - 1;
    size_t length = box.extent[axis];
    size_t stride = data->usage.bytes / length;
    size_t step = stride < SLAB_BYTES ? SLAB_BYTES / stride : 1;
    for (size_t at = 0; at < length; at += step) {
        box.origin[axis] = at;
        box.extent[axis] = length - at < step ? length - at : step;
        PyThreadState *thread = PyEval_SaveThread();
        cw_status status = writes ? cw_data_write(handle, box, packed + at * stride)
                                  : cw_data_read(handle, box, packed + at * stride);
        PyEval_RestoreThread(thread);
        if (status != CW_OK) {
            return raise_status(status, cw_data_error(handle), NULL);
        }
        if (PyErr_CheckSignals() != 0) {
            return false;
        }
    }
    return true;
}

static PyObject *transfer(data_object *data, PyObject *array, bool writes)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS | (writes ? 0 : PyBUF_WRITABLE))) {
        return NULL;
    }
    bool done = false;
    if ((size_t)buffer.len != data->usage.bytes) {
        PyErr_SetString(PyExc_ValueError, "the buffer and the data differ in size");
    } else if (core_enter(data->core)) {
        done = wait_for_turn(data, writes) &&
               (buffer.len == 0 || copy_slabs(data, buffer.buf, writes));
        core_leave(data->core);
    }
    PyBuffer_Release(&buffer);
    return done ? Py_NewRef(Py_None) : NULL;
}

static PyObject *data_read(PyObject *self, PyObject *array)
{
    return transfer((data_object *)self, array, false);
}

static PyObject *data_write(PyObject *self, PyObject *array)
{
    return transfer((data_object *)self, array, true);
}

static PyObject *data_last_writer(PyObject *self, PyObject *unused)
{
    (void)unused;
    return PyLong_FromUnsignedLongLong(data_root((data_object *)self)->usage.written);
}

static PyMethodDef methods[] = {
    {"slice", data_slice, METH_VARARGS, NULL},
    {"reshape", data_reshape, METH_O, NULL},
    {"read", data_read, METH_O, NULL},
    {"write", data_write, METH_O, NULL},
    {"last_writer", data_last_writer, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, data_new},
    {Py_tp_dealloc, data_dealloc},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec data_spec = {"clweave._native.Data", sizeof(data_object), 0, Py_TPFLAGS_DEFAULT, slots};
