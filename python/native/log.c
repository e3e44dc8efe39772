/* Turns what the library says about a task that is being added into Python's warnings. */
#include "native.h"

#include <stdio.h>

/* The library logs from any thread, so only the one that listens, and has the GIL, keeps anything.
 */
static _Thread_local PyObject **listener;

void log_message(const char *message, void *prints)
{
    if (!listener) {
        if (prints) {
            (void)fprintf(stderr, "clweave: %s\n", message);
        }
        return;
    }
    /* Bytes, since to allocate a container could start a collection, and so call the library. */
    PyObject *earlier = *listener;
    *listener = PyBytes_FromFormat("%s%s\n", earlier ? PyBytes_AsString(earlier) : "", message);
    Py_XDECREF(earlier);
}

void log_listen(PyObject **heard)
{
    listener = heard;
}

bool log_warn(PyObject *heard)
{
    PyObject *result =
        heard && !PyErr_Occurred() ? PyObject_CallMethod(native.errors, "warn", "O", heard) : NULL;
    Py_XDECREF(result);
    Py_XDECREF(heard);
    return !PyErr_Occurred();
}
