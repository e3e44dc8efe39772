/* The handles that the user holds, so that destroying a runtime can release them. */
#include "runtime/runtime.h"

void *cwi_handle_create(cw_runtime *runtime, size_t bytes, void (*destroy)(cwi_object *object))
{
    cwi_object *object = runtime ? cwi_alloc(1, bytes) : NULL;
    if (object) {
        object->runtime = runtime;
        object->destroy = destroy;
        atomic_init(&object->references, 1);
        if (cwi_fork_error()) {
            cwi_fail_from(&object->error, cwi_fork_error());
            return object;
        }
        cwi_fail_from(&object->error, &runtime->error);
        uv_mutex_lock(&runtime->handles_lock);
        cwi_list_append(&runtime->handles, &object->handle);
        uv_mutex_unlock(&runtime->handles_lock);
    }
    return object;
}

void cwi_handle_withdraw(cwi_object *object)
{
    if (cwi_fork_error()) {
        return;
    }
    uv_mutex_lock(&object->runtime->handles_lock);
    cwi_list_remove(&object->runtime->handles, &object->handle);
    uv_mutex_unlock(&object->runtime->handles_lock);
}

void cwi_handle_release(cwi_object *object)
{
    if (object && !cwi_fork_error()) {
        cwi_handle_withdraw(object);
        cwi_release(object);
    }
}

void cwi_handles_release_all(cw_runtime *runtime)
{
    for (cwi_link *link; (link = cwi_list_take(&runtime->handles));) {
        cwi_release(CWI_MEMBER(link, cwi_object, handle));
    }
}

static const cwi_error *error_of(const cwi_object *object)
{
    return cwi_fork_error() ? cwi_fork_error() : &object->error;
}

cw_status cwi_handle_status(const cwi_object *object)
{
    return object ? error_of(object)->status : CW_ERROR_NO_MEMORY;
}

const char *cwi_handle_error(const cwi_object *object)
{
    return object ? cwi_error_text(error_of(object)) : cw_status_text(CW_ERROR_NO_MEMORY);
}
