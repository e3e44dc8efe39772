/* Sets the module up, raises its exceptions, and renders reports. */
#include "native.h"

#include <clweave/report.h>

#include <pthread.h>

module_state native;

bool raise_status(cw_status status, const char *message, PyObject *kept)
{
    PyObject *error = PyObject_CallMethod(native.errors, "from_status", "iyO", (int)status, message,
                                          kept ? kept : Py_None);
    if (error) {
        /* Unlike PyErr_SetObject, this goes on from the traceback that the exception has. */
        PyErr_Restore(Py_NewRef((PyObject *)Py_TYPE(error)), error,
                      PyException_GetTraceback(error));
    }
    return false;
}

void free_object(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

int read_path(PyObject *bytes, void *path)
{
    return bytes == Py_None || PyArg_Parse(bytes, "y", path);
}

uint64_t unique_key(void)
{
    static uint64_t last;
    return ++last;
}

static PyObject *render_report(PyObject *module, PyObject *args)
{
    (void)module;
    const char *path = NULL;
    int format = 0;
    if (!PyArg_ParseTuple(args, "yi", &path, &format)) {
        return NULL;
    }
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) {
        return PyErr_NoMemory();
    }
    PyThreadState *thread = PyEval_SaveThread();
    cw_report *report = cw_report_open(path);
    cw_status status = cw_report_write(report, (cw_report_format)format, stream);
    fclose(stream);
    PyEval_RestoreThread(thread);
    PyObject *result = NULL;
    if (status == CW_OK) {
        result = PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "replace");
    } else {
        raise_status(status, cw_report_error(report), NULL);
    }
    cw_report_release(report);
    free(text);
    return result;
}

static void count_fork(void)
{
    native.forks++;
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

static bool find_type(PyObject *module, const char *name, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyObject_GetAttrString(module, name);
    return *type != NULL;
}

static bool import_modules(void)
{
    native.errors = PyImport_ImportModule("clweave._errors");
    PyObject *numpy = native.errors ? PyImport_ImportModule("numpy") : NULL;
    bool found = numpy && find_type(numpy, "ndarray", &native.ndarray) &&
                 find_type(numpy, "integer", &native.numpy_integer) &&
                 find_type(numpy, "floating", &native.numpy_floating);
    Py_XDECREF(numpy);
    return found;
}

static PyMethodDef functions[] = {{"render_report", render_report, METH_VARARGS, NULL}, {0}};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "clweave._native",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void) /* NOLINT(bugprone-reserved-identifier): Python's name */
{
    PyObject *module = PyModule_Create(&definition);
    bool made = module && import_modules() && add_type(module, &core_spec, &native.core_type) &&
                add_type(module, &data_spec, &native.data_type) &&
                add_type(module, &argument_spec, &native.argument_type) &&
                add_type(module, &program_spec, &native.program_type) &&
                add_type(module, &kernel_spec, &native.kernel_type) &&
                add_type(module, &graph_spec, &native.graph_type) &&
                PyModule_AddStringConstant(module, "version", cw_version()) == 0;
    if (!made) {
        Py_XDECREF(module);
        return NULL;
    }
    pthread_atfork(NULL, NULL, count_fork);
    return module;
}
