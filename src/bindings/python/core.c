/* bendfit._core: the C library for Python. Arrays are borrowed through the buffer protocol, so this
 * needs no NumPy headers; models travel in capsules. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "bendfit.h"

#include <stdbool.h>

/* Predictions with less work than this keep the GIL, which also guards the shared context. */
static const double SHORT_WORK = 1e5;
static const double SECONDS_BETWEEN_SIGNAL_CHECKS = 0.05;
static const char CAPSULE[] = "bendfit.model";

static bendfit_context *shared;

/* What one call has borrowed. After any failure a Python exception is set. */
typedef struct call {
    bendfit_context *context;
    PyThreadState *thread; /* while the GIL is released */
    double next_check;
    int view_count;
    Py_buffer views[6];
} call;

static bool check(const call *c, bendfit_status status)
{
    if (status != BENDFIT_OK && !PyErr_Occurred()) {
        const char *text = bendfit_error(c->context);
        PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
        PyErr_SetObject(status == BENDFIT_ERROR_MEMORY ? PyExc_MemoryError
                        : status == BENDFIT_ERROR_FILE ? PyExc_OSError
                        : status == BENDFIT_ERROR_DIVERGED || status == BENDFIT_ERROR_NUMERICAL
                            ? PyExc_ArithmeticError
                            : PyExc_ValueError,
                        message);
        Py_XDECREF(message);
    }
    return !PyErr_Occurred();
}

/* Gives the call a context of its own, with options from a dictionary of texts. */
static bool own_context(call *c, PyObject *options)
{
    if (PyErr_Occurred() || !(c->context = bendfit_context_new())) {
        c->context = shared;
        return PyErr_Occurred() ? false : PyErr_NoMemory() != NULL;
    }
    PyObject *key = NULL, *value = NULL;
    for (Py_ssize_t at = 0; options && PyDict_Next(options, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8(key), *text = name ? PyUnicode_AsUTF8(value) : NULL;
        if (!text || !check(c, bendfit_set(c->context, name, text)))
            return false;
    }
    return true;
}

static void release_gil(call *c)
{
    if (c->context != shared)
        c->thread = PyEval_SaveThread();
}

static bool regain_gil(call *c, bendfit_status status)
{
    if (c->thread)
        PyEval_RestoreThread(c->thread);
    c->thread = NULL;
    return check(c, status);
}

/* Takes over the result, and returns it unless there was a failure. */
static PyObject *finish(call *c, PyObject *result)
{
    while (c->view_count > 0)
        PyBuffer_Release(&c->views[--c->view_count]);
    if (c->context != shared)
        bendfit_context_free(c->context);
    if (!PyErr_Occurred())
        return result ? result : Py_NewRef(Py_None);
    Py_XDECREF(result);
    return NULL;
}

/* A vector is one column; None has no data. */
static bendfit_buffer borrow(call *c, PyObject *array, int flags)
{
    Py_buffer *view = &c->views[c->view_count];
    if (array == Py_None || PyErr_Occurred() ||
        PyObject_GetBuffer(array, view, flags | PyBUF_STRIDES) != 0)
        return (bendfit_buffer){0};
    c->view_count++;
    bool matrix = view->ndim == 2;
    if (view->itemsize != 8 || (view->ndim != 1 && !matrix)) {
        PyErr_SetString(PyExc_TypeError, "expected a vector or a matrix of 8-byte numbers");
        return (bendfit_buffer){0};
    }
    return (bendfit_buffer){view->buf, view->shape[0], matrix ? view->shape[1] : 1,
                            view->strides[0] / 8, matrix ? view->strides[1] / 8 : 1};
}

static bendfit_matrix borrow_input(call *c, PyObject *array)
{
    bendfit_buffer b = borrow(c, array, 0);
    return (bendfit_matrix){b.data, b.rows, b.columns, b.row_stride, b.column_stride};
}

static const void *borrow_per_row(call *c, PyObject *array, int64_t rows)
{
    bendfit_buffer b = borrow(c, array, PyBUF_C_CONTIGUOUS);
    if (b.data && b.rows * b.columns != rows)
        PyErr_SetString(PyExc_ValueError, "weights and groups need one value for each row");
    return b.data;
}

/* They end with null. To be freed with PyMem_Free; the texts belong to the list. */
static const char **borrow_names(PyObject *list, int64_t count)
{
    if (list == Py_None || PyErr_Occurred() || PyList_Size(list) != count)
        return NULL;
    const char **names = PyMem_Calloc((size_t)count + 1, sizeof *names);
    for (int64_t j = 0; names && j < count && !PyErr_Occurred(); j++)
        names[j] = PyUnicode_AsUTF8(PyList_GetItem(list, j));
    return names;
}

/* From a list of each one's name, first input and list of values. */
static bool set_categories(const call *c, PyObject *list)
{
    Py_ssize_t count = PyList_Size(list);
    bendfit_category *each = PyMem_Calloc((size_t)count + 1, sizeof *each);
    if (!each)
        return PyErr_NoMemory() != NULL;
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++) {
        long long first = 0;
        PyObject *values = NULL;
        if (PyArg_ParseTuple(PyList_GetItem(list, i), "sLO!", &each[i].name, &first, &PyList_Type,
                             &values) != 0) {
            each[i].first = first;
            each[i].count = PyList_Size(values);
            each[i].values = borrow_names(values, each[i].count);
        }
    }
    bool set = !PyErr_Occurred() && check(c, bendfit_set_categories(c->context, each, count));
    for (Py_ssize_t i = 0; i < count; i++)
        PyMem_Free((void *)each[i].values);
    PyMem_Free(each);
    return set;
}

static void free_model(PyObject *capsule)
{
    bendfit_model_free(PyCapsule_GetPointer(capsule, CAPSULE));
}

static PyObject *wrap(bendfit_model *model)
{
    PyObject *capsule =
        model && !PyErr_Occurred() ? PyCapsule_New(model, CAPSULE, free_model) : NULL;
    if (!capsule)
        bendfit_model_free(model);
    return capsule;
}

static int unwrap(PyObject *capsule, void *model)
{
    return (*(void **)model = PyCapsule_GetPointer(capsule, CAPSULE)) != NULL;
}

/* Lets Python run its signal handlers. One that raises ends the fit, and the exception stands. */
static int look_for_signals(const bendfit_progress *progress, void *user)
{
    call *c = user;
    if (progress->seconds < c->next_check)
        return 0;
    c->next_check = progress->seconds + SECONDS_BETWEEN_SIGNAL_CHECKS;
    PyEval_RestoreThread(c->thread);
    int raised = PyErr_CheckSignals();
    c->thread = PyEval_SaveThread();
    return raised;
}

static PyObject *fit(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *options = NULL, *x = NULL, *y = NULL, *weights = NULL, *groups = NULL, *inputs = NULL,
             *outputs = NULL, *slopes = NULL, *slope_names = NULL, *classes = NULL,
             *categories = NULL;
    if (!PyArg_ParseTuple(args, "O!OOOOOOOOOO!", &PyDict_Type, &options, &x, &y, &weights, &groups,
                          &inputs, &outputs, &slopes, &slope_names, &classes, &PyList_Type,
                          &categories))
        return NULL;
    call c = {.context = shared, .next_check = SECONDS_BETWEEN_SIGNAL_CHECKS};
    bendfit_data data = {.x = borrow_input(&c, x)};
    data.y = borrow_input(&c, y);
    data.weights = borrow_per_row(&c, weights, data.x.rows);
    data.groups = borrow_per_row(&c, groups, data.x.rows);
    data.input_names = borrow_names(inputs, data.x.columns);
    data.output_names = borrow_names(outputs, data.y.columns);
    data.class_names = borrow_names(classes, PyList_Check(classes) ? PyList_Size(classes) : 0);
    bendfit_derivatives known = {.values = borrow_input(&c, slopes)};
    known.names = borrow_names(slope_names, known.values.columns);
    bendfit_model *model = NULL;
    if (own_context(&c, options) && set_categories(&c, categories)) {
        bendfit_on_progress(c.context, look_for_signals, &c);
        release_gil(&c);
        regain_gil(&c, bendfit_fit_with_derivatives(
                           c.context, &data, slopes == Py_None ? NULL : &known, NULL, &model));
    }
    PyMem_Free((void *)data.input_names);
    PyMem_Free((void *)data.output_names);
    PyMem_Free((void *)data.class_names);
    PyMem_Free((void *)known.names);
    return finish(&c, wrap(model));
}

/* (model, options, x, y), then either a Jacobian, or lower and upper bounds and their level. */
static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *args)
{
    const bendfit_model *model = NULL;
    PyObject *options = NULL, *arrays[] = {NULL, NULL, Py_None, Py_None};
    double level = 0;
    if (!PyArg_ParseTuple(args, "O&O!OO|OOd", unwrap, &model, &PyDict_Type, &options, &arrays[0],
                          &arrays[1], &arrays[2], &arrays[3], &level))
        return NULL;
    call c = {.context = shared};
    bendfit_matrix x = borrow_input(&c, arrays[0]);
    bendfit_buffer y = borrow(&c, arrays[1], PyBUF_WRITABLE),
                   first = borrow(&c, arrays[2], PyBUF_WRITABLE);
    bendfit_buffer second = borrow(&c, arrays[3], PyBUF_WRITABLE);
    bool quick =
        (double)x.rows * (double)(bendfit_model_shape(model).parameters + 100) < SHORT_WORK ||
        x.rows == 1;
    if (quick ? !PyErr_Occurred() : own_context(&c, options)) {
        release_gil(&c);
        regain_gil(&c, second.data  ? bendfit_interval(c.context, model, x, level, y, first, second)
                       : first.data ? bendfit_jacobian(c.context, model, x, y, first)
                                    : bendfit_predict(c.context, model, x, y));
    }
    return finish(&c, NULL);
}

static PyObject *hessian(PyObject *Py_UNUSED(module), PyObject *args)
{
    const bendfit_model *model = NULL;
    PyObject *x = NULL, *out = NULL;
    if (!PyArg_ParseTuple(args, "O&OO", unwrap, &model, &x, &out))
        return NULL;
    call c = {.context = shared};
    bendfit_shape shape = bendfit_model_shape(model);
    const double *row = borrow_per_row(&c, x, shape.inputs);
    double *result = (double *)borrow_per_row(&c, out, shape.outputs * shape.inputs * shape.inputs);
    if (!PyErr_Occurred())
        check(&c, bendfit_hessian(shared, model, row, result));
    return finish(&c, NULL);
}

/* Its name, importance and part together, a category's texts, and then three arrays as bytes. */
static PyObject *describe_effect(const bendfit_effect *e, int64_t outputs)
{
    Py_ssize_t count = e->category ? e->category->count : 0, bytes = e->points * 8;
    PyObject *texts = PyList_New(count);
    for (Py_ssize_t i = 0; texts && i < count; i++) {
        PyObject *text = PyUnicode_FromString(e->category->values[i]);
        if (!text || PyList_SetItem(texts, i, text) != 0)
            Py_CLEAR(texts);
    }
    return Py_BuildValue("sddNy#y#y#", e->name, e->importance, e->together, texts, e->values, bytes,
                         e->shares, bytes, e->predictions, bytes * outputs);
}

static PyObject *explain(PyObject *Py_UNUSED(module), PyObject *args)
{
    const bendfit_model *model = NULL;
    PyObject *options = NULL, *x = NULL, *weights = NULL;
    if (!PyArg_ParseTuple(args, "O&O!OO", unwrap, &model, &PyDict_Type, &options, &x, &weights))
        return NULL;
    call c = {.context = shared};
    bendfit_data data = {.x = borrow_input(&c, x)};
    data.weights = borrow_per_row(&c, weights, data.x.rows);
    bendfit_explanation found = {0};
    if (own_context(&c, options)) {
        release_gil(&c);
        regain_gil(&c, bendfit_explain(c.context, model, &data, &found));
    }
    PyObject *list = PyErr_Occurred() ? NULL : PyList_New(found.count);
    for (Py_ssize_t i = 0; list && i < found.count; i++) {
        PyObject *item = describe_effect(&found.effects[i], bendfit_model_shape(model).outputs);
        if (!item || PyList_SetItem(list, i, item) != 0)
            Py_CLEAR(list);
    }
    return finish(&c, list);
}

static PyObject *columns(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const bendfit_model *model = NULL;
    PyObject *list = unwrap(capsule, &model) ? PyList_New(0) : NULL;
    const bendfit_column *column = NULL;
    for (int64_t j = 0; list && (column = bendfit_model_column(model, j)); j++) {
        PyObject *item = Py_BuildValue("sdd", column->name, column->low, column->high);
        if (!item || PyList_Append(list, item) != 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list ? Py_BuildValue("LN", (long long)bendfit_model_shape(model).inputs, list) : NULL;
}

/* As set_categories takes them. */
static PyObject *categories_of(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const bendfit_model *model = NULL;
    if (!unwrap(capsule, &model))
        return NULL;
    int64_t count = 0;
    const bendfit_category *each = bendfit_model_categories(model, &count);
    PyObject *list = PyList_New(count);
    for (int64_t i = 0; list && i < count && !PyErr_Occurred(); i++) {
        PyObject *values = PyList_New(each[i].count);
        for (int64_t v = 0; values && v < each[i].count; v++)
            PyList_SetItem(values, v, PyUnicode_FromString(each[i].values[v]));
        PyList_SetItem(list, i,
                       Py_BuildValue("sLN", each[i].name, (long long)each[i].first, values));
    }
    return finish(&(call){.context = shared}, list);
}

/* The option of that name in the model's fit, or "drop"; None if the model fills nothing. */
static PyObject *incomplete(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const bendfit_model *model = NULL;
    if (!unwrap(capsule, &model))
        return NULL;
    const char *rule = "drop";
    const bendfit_fact *fact = NULL;
    for (int i = 0; (fact = bendfit_model_fact(model, BENDFIT_OPTIONS, i)); i++)
        if (strcmp(fact->name, "incomplete") == 0 && fact->text)
            rule = fact->text;
    return Py_BuildValue("z", bendfit_model_blanks(model).fills ? rule : NULL);
}

static PyObject *report(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const bendfit_model *model = NULL;
    if (!unwrap(capsule, &model))
        return NULL;
    bendfit_shape shape = bendfit_model_shape(model);
    PyObject *facts =
        Py_BuildValue("{sssd}", "family", shape.family, "parameters", (double)shape.parameters);
    const bendfit_fact *fact = NULL;
    for (int i = 0; facts && (fact = bendfit_model_fact(model, BENDFIT_REPORT, i)); i++) {
        PyObject *value =
            fact->text ? PyUnicode_FromString(fact->text) : PyFloat_FromDouble(fact->number);
        if (!value || PyDict_SetItemString(facts, fact->name, value) != 0)
            Py_CLEAR(facts);
        Py_XDECREF(value);
    }
    return facts;
}

/* (model) gives text; (model, path) writes a file. */
static PyObject *save(PyObject *Py_UNUSED(module), PyObject *args)
{
    const bendfit_model *model = NULL;
    const char *path = NULL, *text = NULL;
    call c = {.context = shared};
    if (PyArg_ParseTuple(args, "O&|y", unwrap, &model, &path) && own_context(&c, NULL)) {
        release_gil(&c);
        regain_gil(&c, path ? bendfit_save(c.context, model, path)
                            : bendfit_save_text(c.context, model, &text));
    }
    return finish(&c, text ? PyBytes_FromString(text) : NULL);
}

/* (bytes, whether they are a path) */
static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *text = NULL;
    int is_path = 0;
    bendfit_model *model = NULL;
    call c = {.context = shared};
    if (PyArg_ParseTuple(args, "yp", &text, &is_path) && own_context(&c, NULL)) {
        release_gil(&c);
        regain_gil(&c, is_path ? bendfit_load(c.context, text, &model)
                               : bendfit_load_text(c.context, text, strlen(text), &model));
    }
    return finish(&c, wrap(model));
}

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void)
{
    static PyMethodDef methods[] = {{"fit", fit, METH_VARARGS, NULL},
                                    {"predict", predict, METH_VARARGS, NULL},
                                    {"hessian", hessian, METH_VARARGS, NULL},
                                    {"columns", columns, METH_O, NULL},
                                    {"report", report, METH_O, NULL},
                                    {"save", save, METH_VARARGS, NULL},
                                    {"load", load, METH_VARARGS, NULL},
                                    {"categories", categories_of, METH_O, NULL},
                                    {"incomplete", incomplete, METH_O, NULL},
                                    {"explain", explain, METH_VARARGS, NULL},
                                    {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "bendfit._core", .m_size = -1,
                                     .m_methods = methods};
    /* The estimator refuses the blanks that a model is not to fill. */
    if ((!shared && !(shared = bendfit_context_new())) ||
        bendfit_set(shared, "incomplete", "fill") != BENDFIT_OK)
        return PyErr_NoMemory();
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", bendfit_version()) != 0)
        Py_CLEAR(module);
    return module;
}
