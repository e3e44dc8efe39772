/* Waits for batches without the GIL, and raises their failures. */
#include "native.h"

/* Signals are handled this often. */
static const double SLICE_SECONDS = 0.05;

static const double SECONDS_TO_PROGRESS = 1;
static const double SECONDS_TO_UPDATE = 0.25;

typedef struct waiting {
    core_object *core;
    double start;
    double next_update;
    PyObject *display; /* of the progress, once it is shown */
} waiting;

void release_batch(core_object *core, batch *released)
{
    if (!released || --released->references > 0) {
        return;
    }
    if (core_is_open(core)) {
        cw_run_release(released->run);
        cw_run_release(released->refusal);
    }
    PyObject *kept = released->kept;
    free(released);
    Py_XDECREF(kept);
}

static cw_run *outcome_of(const batch *ended)
{
    return ended->refusal ? ended->refusal : ended->run;
}

/* The failure is noted before anything is released, as that can let another thread run. */
void collect_batches(core_object *core)
{
    batch *ended = queue_take_ended(core->queue);
    for (batch *at = ended; at && !core->failure; at = at->next) {
        if (!at->cancelled && cw_run_poll(outcome_of(at)) != CW_OK) {
            at->references++;
            core->failure = at;
        }
    }
    while (ended) {
        batch *next = ended->next;
        release_batch(core, ended);
        ended = next;
    }
}

static bool raise_failure(core_object *core)
{
    collect_batches(core);
    batch *failure = core->failure;
    if (!failure) {
        return true;
    }
    core->failure = NULL;
    raise_status(cw_run_poll(outcome_of(failure)), cw_run_error(outcome_of(failure)),
                 failure->kept);
    release_batch(core, failure);
    return false;
}

static bool show_progress(waiting *wait)
{
    core_object *core = wait->core;
    double seconds = cw_runtime_seconds(core->runtime) - wait->start;
    if (!core->progress || seconds < wait->next_update) {
        return true;
    }
    wait->next_update = seconds + SECONDS_TO_UPDATE;
    if (!wait->display && !(wait->display = PyObject_CallNoArgs(core->progress))) {
        return false;
    }
    collect_batches(core);
    PyObject *result = PyObject_CallMethod(wait->display, "show", "dn", seconds,
                                           (Py_ssize_t)queue_pending_tasks(core->queue));
    Py_XDECREF(result);
    return result != NULL;
}

/* Waits for each batch that `next` gives, until it gives none. */
static bool wait_while(core_object *core, batch *(*next)(core_object *core, batch_span span),
                       batch_span span)
{
    waiting wait = {core, cw_runtime_seconds(core->runtime), SECONDS_TO_PROGRESS, NULL};
    bool going = true;
    for (batch *pending; going && (pending = next(core, span));) {
        pending->references++;
        PyThreadState *thread = PyEval_SaveThread();
        cw_run_wait_for(pending->run, SLICE_SECONDS);
        PyEval_RestoreThread(thread);
        release_batch(core, pending);
        going = PyErr_CheckSignals() == 0 && !core->closing && show_progress(&wait);
    }
    /* Dropping the display clears its line. */
    Py_XDECREF(wait.display);
    if (!PyErr_Occurred() && core->closing) {
        return raise_status(CW_CANCELLED, "the runtime was closed during the wait", NULL);
    }
    return going && raise_failure(core);
}

static batch *next_in_span(core_object *core, batch_span span)
{
    return queue_find_pending(core->queue, span);
}

bool wait_for(core_object *core, batch_span span)
{
    queue_flush(core->queue, span);
    return wait_while(core, next_in_span, span);
}

static batch *next_in_the_way(core_object *core, batch_span span)
{
    for (;;) {
        collect_batches(core);
        if (!queue_is_full(core->queue)) {
            return NULL;
        }
        queue_flush(core->queue, span);
        batch *pending = queue_find_pending(core->queue, span);
        if (pending) {
            return pending;
        }
    }
}

bool wait_for_room(core_object *core)
{
    return !queue_is_full(core->queue) ||
           wait_while(core, next_in_the_way, (batch_span){0, UINT64_MAX});
}
