/* Delivers callbacks: on the user's loop, on a thread of its own, or when it is asked to.
 *
 * It is apart from the runtime because a callback on the loop may destroy that. */
#include "runtime/runtime.h"

#include <stdlib.h>

typedef enum route { ON_DEMAND, ON_LOOP, ON_THREAD } route;

struct cwi_courier {
    route route;
    uv_mutex_t lock;
    uv_cond_t changed;
    cwi_list notices;
    atomic_bool has_notices;
    size_t expected; /* runs whose last callback has not returned */
    size_t delivering;
    bool stopping;
    uv_thread_t thread; /* its own, or the loop's */
    uv_async_t bell;
};

/* The callbacks that this thread is inside, innermost first. */
typedef struct frame {
    const cwi_courier *courier;
    const struct frame *outer;
} frame;

static _Thread_local const frame *frames;

static void call(const cwi_courier *courier, const cwi_notice *notice)
{
    cw_run *run = notice->run;
    frame here = {courier, frames};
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
static bool deliver_one(cwi_courier *courier)
{
    cwi_notice *notice = CWI_MEMBER(cwi_list_take(&courier->notices), cwi_notice, link);
    courier->has_notices = courier->notices.first != NULL;
    if (!notice) {
        return false;
    }
    bool is_last = notice->task == 0;
    courier->delivering++;
    uv_mutex_unlock(&courier->lock);
    call(courier, notice);
    uv_mutex_lock(&courier->lock);
    courier->delivering--;
    courier->expected -= is_last;
    return true;
}

/* Only what was there at the start is delivered, so that callbacks that keep submitting do not keep
 * the loop from its other work. */
static void answer_bell(uv_async_t *bell)
{
    cwi_courier *courier = bell->data;
    size_t count = 0;
    uv_mutex_lock(&courier->lock);
    for (const cwi_link *link = courier->notices.first; link; link = link->next) {
        count++;
    }
    while (count-- > 0 && deliver_one(courier)) {
    }
    (courier->expected ? uv_ref : uv_unref)((uv_handle_t *)bell);
    uv_mutex_unlock(&courier->lock);
}

static void run_thread(void *argument)
{
    cwi_courier *courier = argument;
    uv_mutex_lock(&courier->lock);
    while (!courier->stopping) {
        if (!deliver_one(courier)) {
            uv_cond_broadcast(&courier->changed);
            uv_cond_wait(&courier->changed, &courier->lock);
        }
    }
    uv_mutex_unlock(&courier->lock);
}

static void free_courier(cwi_courier *courier)
{
    uv_cond_destroy(&courier->changed);
    uv_mutex_destroy(&courier->lock);
    free(courier);
}

cwi_courier *cwi_courier_create(struct uv_loop_s *loop, bool on_demand)
{
    cwi_courier *courier = cwi_alloc(1, sizeof *courier);
    if (!courier) {
        return NULL;
    }
    (void)uv_mutex_init(&courier->lock);
    (void)uv_cond_init(&courier->changed);
    bool started = true;
    if (!on_demand && loop) {
        courier->route = ON_LOOP;
        courier->thread = uv_thread_self();
        courier->bell.data = courier;
        started = uv_async_init(loop, &courier->bell, answer_bell) == 0;
        if (started) {
            uv_unref((uv_handle_t *)&courier->bell);
        }
    } else if (!on_demand) {
        courier->route = ON_THREAD;
        started = uv_thread_create(&courier->thread, run_thread, courier) == 0;
    }
    if (!started) {
        free_courier(courier);
        return NULL;
    }
    return courier;
}

void cwi_courier_expect(cwi_courier *courier)
{
    uv_thread_t self = uv_thread_self();
    uv_mutex_lock(&courier->lock);
    courier->expected++;
    if (courier->route == ON_LOOP && uv_thread_equal(&self, &courier->thread)) {
        uv_ref((uv_handle_t *)&courier->bell);
    } else if (courier->route == ON_LOOP) {
        uv_async_send(&courier->bell);
    }
    uv_mutex_unlock(&courier->lock);
}

void cwi_courier_post(cwi_courier *courier, cwi_list *notices)
{
    uv_mutex_lock(&courier->lock);
    for (cwi_link *link; (link = cwi_list_take(notices));) {
        cwi_list_append(&courier->notices, link);
    }
    courier->has_notices = true;
    if (courier->route == ON_LOOP) {
        uv_async_send(&courier->bell);
    } else if (courier->route == ON_THREAD) {
        uv_cond_broadcast(&courier->changed);
    }
    uv_mutex_unlock(&courier->lock);
}

void cwi_courier_flush(cwi_courier *courier)
{
    if (courier->route == ON_DEMAND && !courier->has_notices) {
        return;
    }
    uv_mutex_lock(&courier->lock);
    while (courier->route == ON_THREAD && (courier->notices.first || courier->delivering)) {
        uv_cond_wait(&courier->changed, &courier->lock);
    }
    while (deliver_one(courier)) {
    }
    uv_mutex_unlock(&courier->lock);
}

bool cwi_courier_is_busy_here(const cwi_courier *courier)
{
    const frame *at = frames;
    while (at && at->courier != courier) {
        at = at->outer;
    }
    return at && courier->route != ON_LOOP;
}

static void bell_closed(uv_handle_t *bell)
{
    free_courier(bell->data);
}

void cwi_courier_destroy(cwi_courier *courier)
{
    if (courier->route == ON_LOOP) {
        uv_close((uv_handle_t *)&courier->bell, bell_closed);
        return;
    }
    if (courier->route == ON_THREAD) {
        uv_mutex_lock(&courier->lock);
        courier->stopping = true;
        uv_cond_broadcast(&courier->changed);
        uv_mutex_unlock(&courier->lock);
        uv_thread_join(&courier->thread);
    }
    free_courier(courier);
}
