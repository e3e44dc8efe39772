/* Wakes one sleeping thread. */
#include "backend/opencl/devices/wakeup.h"

#include "backend/host.h"
#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <uv.h>

struct cwi_cl_wakeup {
    atomic_uint references;
    atomic_bool signalled;
    atomic_bool sleeping;
    uv_mutex_t lock;
    uv_cond_t changed;
};

cwi_cl_wakeup *cwi_cl_wakeup_create(void)
{
    cwi_cl_wakeup *wakeup = cwi_alloc(1, sizeof *wakeup);
    if (!wakeup || uv_mutex_init(&wakeup->lock) != 0 || uv_cond_init(&wakeup->changed) != 0) {
        free(wakeup);
        return NULL;
    }
    atomic_init(&wakeup->references, 1);
    return wakeup;
}

void cwi_cl_wakeup_release(cwi_cl_wakeup *wakeup)
{
    if (wakeup && atomic_fetch_sub(&wakeup->references, 1) == 1) {
        uv_cond_destroy(&wakeup->changed);
        uv_mutex_destroy(&wakeup->lock);
        free(wakeup);
    }
}

/* Each side writes its own flag before it reads the other's, so one of them sees both. */
void cwi_cl_wakeup_signal(cwi_cl_wakeup *wakeup)
{
    if (!atomic_exchange(&wakeup->signalled, true) && atomic_load(&wakeup->sleeping)) {
        uv_mutex_lock(&wakeup->lock);
        uv_mutex_unlock(&wakeup->lock);
        uv_cond_signal(&wakeup->changed);
    }
}

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *wakeup)
{
    (void)event;
    (void)status;
    cwi_cl_wakeup_signal(wakeup);
    cwi_cl_wakeup_release(wakeup);
}

void cwi_cl_wakeup_watch(cwi_cl_wakeup *wakeup, cl_event event)
{
    atomic_fetch_add(&wakeup->references, 1);
    if (clSetEventCallback(event, CL_COMPLETE, on_event, wakeup) != CL_SUCCESS) {
        atomic_fetch_sub(&wakeup->references, 1);
    }
}

void cwi_cl_wakeup_sleep(cwi_cl_wakeup *wakeup, double seconds)
{
    uv_mutex_lock(&wakeup->lock);
    atomic_store(&wakeup->sleeping, true);
    if (isinf(seconds)) {
        while (!atomic_load(&wakeup->signalled)) {
            uv_cond_wait(&wakeup->changed, &wakeup->lock);
        }
    } else if (!atomic_load(&wakeup->signalled)) {
        (void)uv_cond_timedwait(&wakeup->changed, &wakeup->lock, (uint64_t)(seconds * 1e9));
    }
    atomic_store(&wakeup->sleeping, false);
    uv_mutex_unlock(&wakeup->lock);
    (void)atomic_exchange(&wakeup->signalled, false);
}

bool cwi_cl_wakeup_spin(cwi_cl_wakeup *wakeup, double seconds)
{
    double until = cwi_wall_seconds() + seconds;
    while (!atomic_load_explicit(&wakeup->signalled, memory_order_relaxed)) {
        if (cwi_wall_seconds() >= until) {
            return false;
        }
    }
    return atomic_exchange(&wakeup->signalled, false);
}
