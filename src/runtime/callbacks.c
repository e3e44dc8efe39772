/* Delivers callbacks: on the user's loop, on a thread of its own, or when it is asked to.
 *
 * It is apart from the runtime because a callback on the loop may destroy that. */
#include "runtime/runtime.h"

#include <stdlib.h>

typedef enum route { ON_DEMAND, ON_LOOP, ON_THREAD } route;

struct cwi_callbacks {
    route route;
    uv_mutex_t lock;
    uv_cond_t changed;
    cwi_list notices;
    atomic_bool has_notices;
    size_t expected; /* runs whose last callback has not returned */
    size_t delivering;
    bool stopping;
    uv_thread_t thread; /* its own, or the loop's */
    uv_async_t wakeup;
};

/* The callbacks that this thread is inside, innermost first. */
typedef struct frame {
    const cwi_callbacks *callbacks;
    const struct frame *outer;
} frame;

static _Thread_local const frame *frames;

static void call(const cwi_callbacks *callbacks, const cwi_notice *notice)
{
    cw_run *run = notice->run;
    frame here = {callbacks, frames};
    frames = &here;
    if (notice->task) {
        notice->on_task_done(run, notice->task, notice->status, notice->user);
    } else if (run->on_done) {
        run->on_done(run, notice->status, notice->user);
    }
    frames = here.outer;
    cwi_release(&run->object);
}

/* Called and returns with the lock held. False if there was nothing to deliver. */
static bool deliver_one(cwi_callbacks *callbacks)
{
    cwi_notice *notice = CWI_MEMBER(cwi_list_take(&callbacks->notices), cwi_notice, link);
    callbacks->has_notices = callbacks->notices.first != NULL;
    if (!notice) {
        return false;
    }
    bool is_last = notice->task == 0;
    callbacks->delivering++;
    uv_mutex_unlock(&callbacks->lock);
    call(callbacks, notice);
    uv_mutex_lock(&callbacks->lock);
    callbacks->delivering--;
    callbacks->expected -= is_last;
    return true;
}

/* Only what was there at the start is delivered, so that callbacks that keep submitting do not keep
 * the loop from its other work. */
static void on_wakeup(uv_async_t *wakeup)
{
    cwi_callbacks *callbacks = wakeup->data;
    size_t count = 0;
    uv_mutex_lock(&callbacks->lock);
    for (const cwi_link *link = callbacks->notices.first; link; link = link->next) {
        count++;
    }
    while (count-- > 0 && deliver_one(callbacks)) {
    }
    (callbacks->expected ? uv_ref : uv_unref)((uv_handle_t *)wakeup);
    uv_mutex_unlock(&callbacks->lock);
}

static void run_thread(void *argument)
{
    cwi_callbacks *callbacks = argument;
    uv_mutex_lock(&callbacks->lock);
    while (!callbacks->stopping) {
        if (!deliver_one(callbacks)) {
            uv_cond_broadcast(&callbacks->changed);
            uv_cond_wait(&callbacks->changed, &callbacks->lock);
        }
    }
    uv_mutex_unlock(&callbacks->lock);
}

static void free_callbacks(cwi_callbacks *callbacks)
{
    uv_cond_destroy(&callbacks->changed);
    uv_mutex_destroy(&callbacks->lock);
    free(callbacks);
}

cwi_callbacks *cwi_callbacks_create(struct uv_loop_s *loop, bool on_demand)
{
    cwi_callbacks *callbacks = cwi_alloc(1, sizeof *callbacks);
    if (!callbacks) {
        return NULL;
    }
    (void)uv_mutex_init(&callbacks->lock);
    (void)uv_cond_init(&callbacks->changed);
    bool started = true;
    if (!on_demand && loop) {
        callbacks->route = ON_LOOP;
        callbacks->thread = uv_thread_self();
        callbacks->wakeup.data = callbacks;
        started = uv_async_init(loop, &callbacks->wakeup, on_wakeup) == 0;
        if (started) {
            uv_unref((uv_handle_t *)&callbacks->wakeup);
        }
    } else if (!on_demand) {
        callbacks->route = ON_THREAD;
        started = uv_thread_create(&callbacks->thread, run_thread, callbacks) == 0;
    }
    if (!started) {
        free_callbacks(callbacks);
        return NULL;
    }
    return callbacks;
}

void cwi_callbacks_expect(cwi_callbacks *callbacks)
{
    uv_thread_t self = uv_thread_self();
    uv_mutex_lock(&callbacks->lock);
    callbacks->expected++;
    if (callbacks->route == ON_LOOP && uv_thread_equal(&self, &callbacks->thread)) {
        uv_ref((uv_handle_t *)&callbacks->wakeup);
    } else if (callbacks->route == ON_LOOP) {
        uv_async_send(&callbacks->wakeup);
    }
    uv_mutex_unlock(&callbacks->lock);
}

void cwi_callbacks_post(cwi_callbacks *callbacks, cwi_list *notices)
{
    uv_mutex_lock(&callbacks->lock);
    for (cwi_link *link; (link = cwi_list_take(notices));) {
        cwi_list_append(&callbacks->notices, link);
    }
    callbacks->has_notices = true;
    if (callbacks->route == ON_LOOP) {
        uv_async_send(&callbacks->wakeup);
    } else if (callbacks->route == ON_THREAD) {
        uv_cond_broadcast(&callbacks->changed);
    }
    uv_mutex_unlock(&callbacks->lock);
}

void cwi_callbacks_flush(cwi_callbacks *callbacks)
{
    if (callbacks->route == ON_DEMAND && !callbacks->has_notices) {
        return;
    }
    uv_mutex_lock(&callbacks->lock);
    while (callbacks->route == ON_THREAD && (callbacks->notices.first || callbacks->delivering)) {
        uv_cond_wait(&callbacks->changed, &callbacks->lock);
    }
    while (deliver_one(callbacks)) {
    }
    uv_mutex_unlock(&callbacks->lock);
}

bool cwi_callbacks_is_busy_here(const cwi_callbacks *callbacks)
{
    const frame *at = frames;
    while (at && at->callbacks != callbacks) {
        at = at->outer;
    }
    return at && callbacks->route != ON_LOOP;
}

static void on_closed(uv_handle_t *wakeup)
{
    free_callbacks(wakeup->data);
}

void cwi_callbacks_destroy(cwi_callbacks *callbacks)
{
    if (callbacks->route == ON_LOOP) {
        uv_close((uv_handle_t *)&callbacks->wakeup, on_closed);
        return;
    }
    if (callbacks->route == ON_THREAD) {
        uv_mutex_lock(&callbacks->lock);
        callbacks->stopping = true;
        uv_cond_broadcast(&callbacks->changed);
        uv_mutex_unlock(&callbacks->lock);
        uv_thread_join(&callbacks->thread);
    }
    free_callbacks(callbacks);
}
