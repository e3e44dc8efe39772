/* Calls a kernel.
 *
 * The usual arguments are converted here: numbers, arrays of the parameter's own type, and
 * declarations that are ready. For any other, and for any mistake in one, the call goes to the
 * method _convert, which comes back to _launch with arguments that need nothing more. */
#include "native.h"

#include <float.h>
#include <math.h>

static bool take_integer(task *made, PyObject *object, const cw_parameter *parameter)
{
    cw_type type = parameter->type;
    if (!PyLong_Check(object) && !PyObject_TypeCheck(object, native.numpy_integer)) {
        return false;
    }
    int overflow = 0;
    int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    bool is_signed = type == CW_I8 || type == CW_I16 || type == CW_I32 || type == CW_I64;
    int64_t largest = INT64_MAX >> (64 - 8 * cw_type_bytes(type));
    if (overflow || PyErr_Occurred() || value < (is_signed ? -largest - 1 : 0) ||
        (is_signed ? value : value / 2) > largest) {
        PyErr_Clear();
        return false;
    }
    size_t bytes = cw_type_bytes(type);
    cw_arg arg = bytes == 1   ? cw_u8((uint8_t)value)
                 : bytes == 2 ? cw_u16((uint16_t)value)
                 : bytes == 4 ? cw_u32((uint32_t)value)
                              : cw_u64((uint64_t)value);
    arg.type = type;
    task_take_value(made, arg, parameter);
    return true;
}

static bool take_real(task *made, PyObject *object, const cw_parameter *parameter)
{
    cw_type type = parameter->type;
    if (!PyFloat_Check(object) && !PyLong_Check(object) &&
        !PyObject_TypeCheck(object, native.numpy_floating)) {
        return false;
    }
    double value = PyFloat_AsDouble(object);
    if (PyErr_Occurred() || (type == CW_F32 && isfinite(value) && fabs(value) > FLT_MAX)) {
        PyErr_Clear();
        return false;
    }
    task_take_value(made, type == CW_F32 ? cw_f32((float)value) : cw_f64(value), parameter);
    return true;
}

static bool take_number(task *made, PyObject *object, const cw_parameter *parameter)
{
    if (parameter->width != 1 || parameter->type == CW_RECORD || parameter->type == CW_F16) {
        return false;
    }
    return parameter->type < CW_F16 ? take_integer(made, object, parameter)
                                    : take_real(made, object, parameter);
}

/* A vector of three is padded, which an array may not expect. */
static bool points_to(const cw_parameter *parameter, cw_type type)
{
    return (parameter->kind == CW_PARAMETER_GLOBAL || parameter->kind == CW_PARAMETER_CONSTANT) &&
           parameter->type == type && type != CW_RECORD && parameter->width != 3;
}

static bool is_ready(const task *made, const argument_object *argument,
                     const cw_parameter *parameter)
{
    if (argument->arg.kind != CW_ARG_DATA) {
        return argument->arg.kind == (parameter->kind == CW_PARAMETER_LOCAL     ? CW_ARG_LOCAL
                                      : parameter->kind == CW_PARAMETER_SAMPLER ? CW_ARG_SAMPLER
                                                                                : CW_ARG_DATA);
    }
    return points_to(parameter, argument->data->type) &&
           (argument->range.rank == 0 ||
            memcmp(&argument->range, &made->params.range, sizeof argument->range) == 0);
}

static cw_type type_of_format(const char *format)
{
    static const char codes[] = "bBhHiIlLefd";
    _Static_assert(sizeof(long) == 8, "the codes l and L stand for 64 bits");
    const char *found = format[0] && !format[1] ? strchr(codes, format[0]) : NULL;
    return found ? (cw_type)(CW_I8 + (found - codes)) : CW_RECORD;
}

static bool overlaps_earlier(const task *made, const Py_buffer *buffer)
{
    for (Py_ssize_t i = 0; made->kept && i < PyList_Size(made->kept); i++) {
        const Py_buffer *other = &((data_object *)PyList_GetItem(made->kept, i))->borrowed;
        if ((uintptr_t)other->buf < (uintptr_t)buffer->buf + (size_t)buffer->len &&
            (uintptr_t)buffer->buf < (uintptr_t)other->buf + (size_t)other->len) {
            return true;
        }
    }
    return false;
}

static bool take_ndarray(task *made, PyObject *array, const cw_parameter *parameter)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
        PyErr_Clear();
        return false;
    }
    cw_type type = type_of_format(buffer.format);
    if (!points_to(parameter, type) || (buffer.readonly && !parameter->read_only) ||
        buffer.ndim < 1 || buffer.ndim > 3 || overlaps_earlier(made, &buffer)) {
        PyBuffer_Release(&buffer);
        return false;
    }
    size_t extent[3] = {1, 1, 1};
    for (int axis = 0; axis < buffer.ndim; axis++) {
        extent[axis] = (size_t)buffer.shape[buffer.ndim - 1 - axis];
    }
    cw_data_params params = {
        .name = parameter->name,
        .type = type,
        .channels = 1,
        .size = {(size_t)buffer.ndim, extent[0], extent[1], extent[2]},
    };
    data_object *data = data_create(made->core, params, &buffer);
    bool taken = data && task_take_data(made, data, cw_use(data->usage.data), parameter);
    Py_XDECREF((PyObject *)data);
    return taken;
}

/* False without an exception if the argument is not a usual one. */
static bool take_usual(task *made, PyObject *object, const cw_parameter *parameter)
{
    if (parameter->kind == CW_PARAMETER_VALUE) {
        return take_number(made, object, parameter);
    }
    if (object == Py_None) {
        return task_take(made, object, parameter);
    }
    if (PyObject_TypeCheck(object, native.argument_type)) {
        return is_ready(made, (argument_object *)object, parameter) &&
               task_take(made, object, parameter);
    }
    return Py_IS_TYPE(object, native.ndarray) && take_ndarray(made, object, parameter);
}

/* Returns NULL without an exception if `take` declines an argument. With NULL for `graph`, the
 * launch is only explained. */
static PyObject *launch(PyObject *self, PyObject *args, PyObject *options, PyObject *graph,
                        bool (*take)(task *, PyObject *, const cw_parameter *), cw_size *range)
{
    const kernel_object *kernel = (kernel_object *)self;
    size_t count = kernel->parameter_count;
    task made;
    cw_device *devices[MOST_DEVICES];
    if (!task_begin(&made, kernel->core, cw_graph_add_kernel, count)) {
        return NULL;
    }
    made.params.kernel = kernel->kernel;
    made.signature = mix(made.signature, kernel->key);
    bool taken =
        read_options(&made, self, options, devices) && take && (size_t)PyTuple_Size(args) == count;
    for (size_t i = 0; taken && i < count; i++) {
        taken = take(&made, PyTuple_GetItem(args, (Py_ssize_t)i), kernel->parameters[i]);
    }
    *range = made.params.range;
    PyObject *result = !taken ? NULL : graph ? task_finish(&made, graph) : task_explain(&made);
    task_end(&made);
    return result;
}

static PyObject *range_as_tuple(cw_size range)
{
    const char *format = range.rank == 1 ? "(n)" : range.rank == 2 ? "(nn)" : "(nnn)";
    return Py_BuildValue(format, range.x, range.y, range.z);
}

PyObject *kernel_call(PyObject *self, PyObject *args, PyObject *options)
{
    bool may_record = ((kernel_object *)self)->core->recordings > 0;
    cw_size range = {0};
    PyObject *result = launch(self, args, options, Py_None, may_record ? NULL : take_usual, &range);
    if (result || PyErr_Occurred()) {
        return result;
    }
    return PyObject_CallMethod(self, "_convert", "OON", args, options, range_as_tuple(range));
}

PyObject *kernel_launch(PyObject *self, PyObject *args)
{
    PyObject *arguments = NULL;
    PyObject *options = NULL;
    PyObject *graph = NULL;
    cw_size range;
    if (!PyArg_ParseTuple(args, "O!O!O", &PyTuple_Type, &arguments, &PyDict_Type, &options,
                          &graph)) {
        return NULL;
    }
    return launch(self, arguments, options, graph, task_take, &range);
}

PyObject *kernel_explain(PyObject *self, PyObject *args)
{
    PyObject *arguments = NULL;
    PyObject *options = NULL;
    cw_size range;
    if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &arguments, &PyDict_Type, &options)) {
        return NULL;
    }
    return launch(self, arguments, options, NULL, task_take, &range);
}

PyObject *kernel_range(PyObject *self, PyObject *args)
{
    PyObject *options = NULL;
    cw_size range = {0};
    if (PyArg_ParseTuple(args, "O!", &PyDict_Type, &options)) {
        launch(self, NULL, options, NULL, NULL, &range);
    }
    return PyErr_Occurred() ? NULL : range_as_tuple(range);
}
