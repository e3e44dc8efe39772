/* Reads the keywords of a launch: over, local, offset, round_up, split, device and name. */
#include "native.h"

static bool refuse(const char *kind, const char *format, PyObject *value)
{
    PyObject *type = PyObject_GetAttrString(native.errors, kind);
    if (type) {
        PyErr_Format(type, format, value);
        Py_DECREF(type);
    }
    return false;
}

static bool read_count(PyObject *number, size_t *count)
{
    Py_ssize_t value = PyNumber_AsSsize_t(number, NULL);
    if (value < 0) {
        PyErr_Clear();
    }
    *count = (size_t)value;
    return value >= 0;
}

/* An int, or 1 to 3 of them in the order x, y, z. Raises nothing. */
static bool read_extent(PyObject *value, cw_size *size)
{
    size_t extent[3] = {1, 1, 1};
    bool listed = PyTuple_Check(value) || PyList_Check(value);
    Py_ssize_t rank = listed ? PySequence_Size(value) : 1;
    bool valid = rank >= 1 && rank <= 3;
    for (Py_ssize_t axis = 0; valid && axis < rank; axis++) {
        PyObject *item = listed ? PySequence_GetItem(value, axis) : Py_NewRef(value);
        valid = item && read_count(item, &extent[axis]);
        Py_XDECREF(item);
    }
    *size = (cw_size){(size_t)rank, extent[0], extent[1], extent[2]};
    return valid;
}

/* The last axis is x, and all before the last two are z. Raises nothing. */
static bool read_shape(PyObject *array, cw_size *size)
{
    static PyObject *shape_name;
    shape_name = shape_name ? shape_name : PyUnicode_InternFromString("shape");
    PyObject *shape = shape_name ? PyObject_GetAttr(array, shape_name) : NULL;
    bool valid = shape && PyTuple_Check(shape);
    size_t extent[3] = {1, 1, 1};
    size_t axes = valid ? (size_t)PyTuple_Size(shape) : 0;
    for (size_t i = 0; valid && i < axes; i++) {
        size_t length = 0;
        valid = read_count(PyTuple_GetItem(shape, (Py_ssize_t)(axes - 1 - i)), &length);
        extent[i < 2 ? i : 2] *= length;
    }
    *size = (cw_size){axes < 1 ? 1 : axes > 3 ? 3 : axes, extent[0], extent[1], extent[2]};
    Py_XDECREF(shape);
    PyErr_Clear();
    return valid;
}

static bool read_over(PyObject *over, cw_size *range)
{
    /* NumPy's scalars have a shape, and its arrays of one element can pass for an int. */
    bool counts = PyLong_Check(over) || PyTuple_Check(over) || PyList_Check(over) ||
                  PyObject_TypeCheck(over, native.numpy_integer);
    bool valid = counts
                     ? read_extent(over, range)
                     : !PyObject_TypeCheck(over, native.numpy_floating) && read_shape(over, range);
    return valid ||
           refuse("ArgumentError",
                  "over=%R is not a range; give an array, a count, or 1 to 3 counts (x, y, z)",
                  over);
}

static bool is_word(PyObject *value, const char *word)
{
    return PyUnicode_Check(value) && PyUnicode_CompareWithASCIIString(value, word) == 0;
}

static bool read_split(PyObject *value, size_t *split)
{
    if (value == Py_True || is_word(value, "auto")) {
        *split = CW_SPLIT_AUTO;
    } else if (value == Py_False || is_word(value, "off")) {
        *split = CW_SPLIT_OFF;
    } else if (!read_count(value, split) || *split == 0) {
        return refuse("ArgumentError", "split=%R is not \"auto\", \"off\" or a number of parts",
                      value);
    }
    return true;
}

static bool read_devices(task *made, PyObject *kernel, PyObject *choice, cw_device **devices)
{
    PyObject *mask = PyObject_CallMethod(kernel, "_choose_devices", "(O)", choice);
    if (!mask) {
        return false;
    }
    uint64_t chosen = PyLong_AsUnsignedLongLongMask(mask);
    Py_DECREF(mask);
    size_t count = 0;
    for (size_t position = 0; position < MOST_DEVICES; position++) {
        if (chosen >> position & 1) {
            devices[count++] = cw_runtime_device(made->core->runtime, position);
        }
    }
    made->params.devices = (cw_devices){devices, count};
    made->signature = mix(made->signature, chosen);
    return true;
}

static bool read_option(task *made, PyObject *kernel, PyObject *key, PyObject *value,
                        cw_device **devices)
{
    cw_task_params *params = &made->params;
    if (is_word(key, "over")) {
        return read_over(value, &params->range);
    }
    if (is_word(key, "local")) {
        return value == Py_None || read_extent(value, &params->local) ||
               refuse("ArgumentError", "local=%R is not a count, or 1 to 3 counts (x, y, z)",
                      value);
    }
    if (is_word(key, "offset")) {
        return value == Py_None || read_extent(value, &params->offset) ||
               refuse("ArgumentError", "offset=%R is not an id, or 1 to 3 ids (x, y, z)", value);
    }
    if (is_word(key, "round_up")) {
        int truth = PyObject_IsTrue(value);
        params->round_up = truth > 0;
        return truth >= 0;
    }
    if (is_word(key, "split")) {
        return read_split(value, &params->split);
    }
    if (is_word(key, "device")) {
        return value == Py_None || read_devices(made, kernel, value, devices);
    }
    if (is_word(key, "name")) {
        return value == Py_None ||
               (PyUnicode_Check(value)
                    ? (params->name = PyUnicode_AsUTF8AndSize(value, NULL)) != NULL
                    : refuse("ArgumentTypeError", "name=%R is not a string", value));
    }
    return refuse(
        "ArgumentTypeError",
        "a launch has no keyword %R; it takes over, local, offset, round_up, split, device and "
        "name, after the kernel's arguments in their order",
        key);
}

static uint64_t mix_size(uint64_t hash, cw_size size)
{
    return mix(mix(mix(mix(hash, size.rank), size.x), size.y), size.z);
}

bool read_options(task *made, PyObject *kernel, PyObject *options, cw_device **devices)
{
    PyObject *key = NULL;
    PyObject *value = NULL;
    for (Py_ssize_t at = 0; options && PyDict_Next(options, &at, &key, &value);) {
        if (!read_option(made, kernel, key, value, devices)) {
            return false;
        }
    }
    const cw_task_params *params = &made->params;
    if (params->range.rank == 0) {
        return refuse("ArgumentTypeError", "%R needs over=: an array, or a number of work-items",
                      kernel);
    }
    made->signature = mix_size(mix_size(made->signature, params->range), params->local);
    made->signature = mix_size(made->signature, params->offset);
    made->signature = mix(made->signature, params->split * 2 + params->round_up);
    return true;
}
