/* Wakes one sleeping thread. */
#include "backend/opencl/bell.h"

#include "backend/opencl/device.h"

#include <math.h>
#include <uv.h>

struct cwi_cl_bell {
    atomic_uint references;
    atomic_bool rung;
    atomic_bool sleeping;
    uv_mutex_t lock;
    uv_cond_t signal;
};

cwi_cl_bell *cwi_cl_bell_create(void)
{
    cwi_cl_bell *bell = cwi_alloc(1, sizeof *bell);
    if (!bell || uv_mutex_init(&bell->lock) != 0 || uv_cond_init(&bell->signal) != 0) {
        free(bell);
        return NULL;
    }
    atomic_init(&bell->references, 1);
    return bell;
}

void cwi_cl_bell_release(cwi_cl_bell *bell)
{
    if (bell && atomic_fetch_sub(&bell->references, 1) == 1) {
        uv_cond_destroy(&bell->signal);
        uv_mutex_destroy(&bell->lock);
        free(bell);
    }
}

/* Each side writes its own flag before it reads the other's, so one of them sees both. */
void cwi_cl_bell_ring(cwi_cl_bell *bell)
{
    if (!atomic_exchange(&bell->rung, true) && atomic_load(&bell->sleeping)) {
        uv_mutex_lock(&bell->lock);
        uv_mutex_unlock(&bell->lock);
        uv_cond_signal(&bell->signal);
    }
}

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *bell)
{
    (void)event;
    (void)status;
    cwi_cl_bell_ring(bell);
    cwi_cl_bell_release(bell);
}

void cwi_cl_bell_watch(cwi_cl_bell *bell, cl_event event)
{
    atomic_fetch_add(&bell->references, 1);
    if (clSetEventCallback(event, CL_COMPLETE, on_event, bell) != CL_SUCCESS) {
        atomic_fetch_sub(&bell->references, 1);
    }
}

void cwi_cl_bell_sleep(cwi_cl_bell *bell, double seconds)
{
    uv_mutex_lock(&bell->lock);
    atomic_store(&bell->sleeping, true);
    if (isinf(seconds)) {
        while (!atomic_load(&bell->rung)) {
            uv_cond_wait(&bell->signal, &bell->lock);
        }
    } else if (!atomic_load(&bell->rung)) {
        (void)uv_cond_timedwait(&bell->signal, &bell->lock, (uint64_t)(seconds * 1e9));
    }
    atomic_store(&bell->sleeping, false);
    uv_mutex_unlock(&bell->lock);
    (void)atomic_exchange(&bell->rung, false);
}

bool cwi_cl_bell_spin(cwi_cl_bell *bell, double seconds)
{
    double until = cwi_wall_seconds() + seconds;
    while (!atomic_load_explicit(&bell->rung, memory_order_relaxed)) {
        if (cwi_wall_seconds() >= until) {
            return false;
        }
    }
    return atomic_exchange(&bell->rung, false);
}
