/* Calls Python functions as host tasks.
 *
 * The function gets a copy of each array. It could keep the library's own memory beyond the call,
 * as the traceback of any exception does, and would then find it freed. */
#include "native.h"

static _Thread_local bool inside;

bool in_host_function(void)
{
    return inside;
}

static void copy_rows(const cw_view *view, char *packed, size_t element_bytes, bool to_view)
{
    const size_t *extent = view->box.extent;
    size_t row_bytes = extent[0] * element_bytes;
    for (size_t z = 0; view->pointer && z < extent[2]; z++) {
        for (size_t y = 0; y < extent[1]; y++, packed += row_bytes) {
            char *row = (char *)view->pointer +
                        (y * view->row_pitch + z * view->slice_pitch) * element_bytes;
            memcpy(to_view ? row : packed, to_view ? packed : row, row_bytes);
        }
    }
}

/* Copies between the task's data and a list that has an array, or None, for each. */
static bool exchange(cw_call *call, PyObject *arrays, bool to_task)
{
    for (Py_ssize_t i = 0; i < PyList_Size(arrays); i++) {
        PyObject *array = PyList_GetItem(arrays, i);
        cw_view view = cw_call_view(call, (size_t)i);
        size_t count = view.box.extent[0] * view.box.extent[1] * view.box.extent[2];
        Py_buffer buffer;
        if (array == Py_None || count == 0) {
            continue;
        }
        if (PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS) != 0) {
            return false;
        }
        PyThreadState *thread = PyEval_SaveThread();
        copy_rows(&view, buffer.buf, (size_t)buffer.len / count, to_task);
        PyEval_RestoreThread(thread);
        PyBuffer_Release(&buffer);
    }
    return !PyErr_Occurred();
}

/* Hands the exception to the function's object, from which the next wait raises it. */
static void report_exception(cw_call *call, PyObject *function)
{
    PyObject *type = NULL;
    PyObject *error = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback) {
        PyException_SetTraceback(error, traceback);
    }
    PyObject *reason = PyObject_CallMethod(function, "fail", "(O)", error);
    cw_call_fail(call, reason ? PyBytes_AsString(reason) : NULL);
    PyErr_Clear();
    Py_XDECREF(reason);
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
}

static int call_function(cw_call *call, void *user)
{
    (void)user;
    size_t position = 0;
    while (!cw_call_value(call, position)) {
        position++;
    }
    PyObject *function = NULL;
    memcpy(&function, cw_call_value(call, position), sizeof function);

    /* At exit all runs are cancelled, and the interpreter may be gone. */
    if (cw_call_cancelled(call)) {
        return 0;
    }
    PyGILState_STATE state = PyGILState_Ensure();
    inside = true;
    PyObject *inputs = PyObject_CallMethod(function, "allocate", NULL);
    PyObject *outputs = inputs && exchange(call, inputs, false)
                            ? PyObject_CallMethod(function, "call", "(O)", inputs)
                            : NULL;
    bool done = outputs && exchange(call, outputs, true);
    if (!done) {
        report_exception(call, function);
    }
    Py_XDECREF(inputs);
    Py_XDECREF(outputs);
    inside = false;
    PyGILState_Release(state);
    return !done;
}

cw_arg function_argument(PyObject *function)
{
    return cw_u64((uintptr_t)function);
}

bool task_take_function(task *made, PyObject *function)
{
    made->params.function = call_function;
    task_take_value(made, function_argument(function), NULL);
    return task_keep(made, function);
}
