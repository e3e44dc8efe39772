/* Keeps the variants of each program, and builds them on a thread of their own.
 *
 * A variant is first built for all kernels at once, since a build costs much more than a kernel. A
 * kernel whose pointers that build fails to shift then gets one of its own, as one with packed
 * pointers always does. */
#include "backend/opencl/compiler/internal.h"
#include "base/background.h"
#include "base/list.h"

#include <uv.h>

typedef enum progress { ABSENT, QUEUED, BUILDING, DONE } progress;

/* A variant for all kernels, or for one. The builder's lock guards it until it is DONE. */
typedef struct target {
    cwi_link link;
    cwi_cl_variant *variant;
    const cwi_cl_signature *subject; /* or NULL */
    progress progress;
    double due; /* when it is expected to be done */

    cl_program program;
    cwi_cl_shifting shifting;
    cwi_error failure; /* if there is no program */
    cwi_interval building;
    bool is_needless; /* the one for all kernels serves its subject */
} target;

struct cwi_cl_variant {
    cwi_cl_variant *next;
    cwi_cl_build *build;
    cwi_cl_variant_key key;
    target shared;
    target own[]; /* for each signature, if the key is shifted */
};

struct cwi_cl_builder {
    cwi_cl_device *device;
    uv_thread_t thread;

    pthread_mutex_t lock; /* for what follows, and for the device's variants */
    pthread_cond_t changed;
    cwi_list queue;
    double due; /* when the queue is expected to be done */
    const cwi_cl_build *current;
    void (*release_current)(cwi_cl_build *build);
    bool closing;
};

/* The driver tells whether the edit has found the kernel. */
static bool takes_shifts(cl_program program, const cwi_cl_signature *signature,
                         const cwi_cl_variant_key *key, cwi_error *error)
{
    cl_int code = CL_SUCCESS;
    cl_uint count = 0;
    cl_kernel kernel = clCreateKernel(program, signature->symbol, &code);
    if (code == CL_SUCCESS) {
        code = clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
        clReleaseKernel(kernel);
    }
    if (code != CL_SUCCESS) {
        cwi_cl_fail(error, code, "the driver could not create the kernel");
    }
    return count == cwi_cl_parameter_count(signature, key);
}

static void compile_shared(target *own)
{
    cwi_cl_variant *variant = own->variant;
    const cwi_cl_build *build = variant->build;
    own->program =
        cwi_cl_compile_variant(build, &variant->key, NULL, CWI_CL_EDIT_KERNEL, &own->failure);
    for (size_t i = 0; own->program && variant->key.shifted && i < build->signature_count; i++) {
        variant->own[i].is_needless =
            takes_shifts(own->program, &build->signatures[i], &variant->key, &own->failure);
    }
}

/* The compiler has the last word on whether all uses of the pointers were found. */
static void compile_packed(target *own)
{
    const cwi_cl_variant *variant = own->variant;
    cwi_error failure = {0};
    own->program = cwi_cl_compile_variant(variant->build, &variant->key, own->subject,
                                          CWI_CL_EDIT_KERNEL, &failure);
    bool is_edited =
        own->program && takes_shifts(own->program, own->subject, &variant->key, &failure);
    if (!is_edited && (failure.status == CW_OK || failure.status == CW_ERROR_BUILD)) {
        cwi_fail(&own->failure, CW_ERROR_BUILD,
                 "it fits only if its parts are packed, but a macro or an #if hides how it uses a "
                 "pointer; write those uses out, or raise the memory limit%s%s",
                 failure.status == CW_OK ? "" : ". With its subscripts mapped, ",
                 failure.status == CW_OK ? "" : cwi_error_text(&failure));
    } else if (!is_edited) {
        cwi_fail_from(&own->failure, &failure);
    }
    cwi_error_clear(&failure);
}

static void compile_own(target *own)
{
    const cwi_cl_variant *variant = own->variant;
    const cwi_cl_build *build = variant->build;
    /* If the edit of all kernels was rejected, another kernel may have been the cause. */
    if (!variant->shared.program && build->signature_count > 1) {
        own->shifting = CWI_CL_EDIT_KERNEL;
        own->program = cwi_cl_compile_variant(build, &variant->key, own->subject, own->shifting,
                                              &own->failure);
        if (own->program ? takes_shifts(own->program, own->subject, &variant->key, &own->failure)
                         : own->failure.status != CW_ERROR_BUILD) {
            return;
        }
        if (own->program) {
            clReleaseProgram(own->program);
            own->program = NULL;
        }
        cwi_error_clear(&own->failure);
    }
    const char *hindrance = cwi_cl_why_uncallable(build, own->subject);
    if (hindrance) {
        cwi_fail(&own->failure, CW_ERROR_BUILD, "%s; write it so, or raise the memory limit",
                 hindrance);
        return;
    }
    own->shifting = CWI_CL_CALL_KERNEL;
    own->program =
        cwi_cl_compile_variant(build, &variant->key, own->subject, own->shifting, &own->failure);
}

/* Whether the failure of the build for all kernels leaves each its own chance. */
static bool is_final(const target *own)
{
    return own->subject || !own->variant->key.shifted || own->failure.status != CW_ERROR_BUILD;
}

/* With the lock, which it lets go of meanwhile, and inside the driver's brackets. Whoever holds
 * those of a single-threaded driver so never has to wait for a build. */
static void build_target(cwi_cl_builder *builder, target *own)
{
    if (own->progress == QUEUED) {
        cwi_list_remove(&builder->queue, &own->link);
    }
    own->progress = BUILDING;
    double start = cwi_wall_seconds();
    own->due = start + own->variant->build->seconds;
    pthread_mutex_unlock(&builder->lock);
    (own->variant->key.packed ? compile_packed : own->subject ? compile_own : compile_shared)(own);
    if (own->failure.status != CW_OK && own->program) {
        clReleaseProgram(own->program);
        own->program = NULL;
    }
    if (!own->program && is_final(own)) {
        cwi_warn(&builder->device->backend->log,
                 "a program's variant for parts of a launch did not build on device %u: %s",
                 builder->device->facts->position, cwi_error_text(&own->failure));
    }
    pthread_mutex_lock(&builder->lock);
    own->building = (cwi_interval){start, cwi_wall_seconds()};
    own->variant->build->seconds = own->building.end - start;
    own->progress = DONE;
    pthread_cond_broadcast(&builder->changed);
    cwi_cl_wakeup_signal(builder->device->wakeup);
}

static size_t own_count(const cwi_cl_build *build, const cwi_cl_variant_key *key)
{
    return key->shifted ? build->signature_count : 0;
}

/* NULL if there is no memory. */
static cwi_cl_variant *variant_for(cwi_cl_build *build, const cwi_cl_variant_key *key)
{
    cwi_cl_variant *variant = build->variants;
    while (variant && memcmp(&variant->key, key, sizeof *key) != 0) {
        variant = variant->next;
    }
    size_t count = own_count(build, key);
    if (!variant && (variant = cwi_alloc(1, sizeof *variant + count * sizeof(target)))) {
        *variant = (cwi_cl_variant){build->variants, build, *key, .shared.variant = variant};
        build->variants = variant;
    }
    return variant;
}

/* The one that serves the kernel, or else that has to be done next. */
static target *target_for(cwi_cl_variant *variant, const cwi_cl_signature *signature)
{
    target *shared = &variant->shared;
    if (!variant->key.packed && (!variant->key.shifted || shared->progress != DONE)) {
        return shared;
    }
    target *own = &variant->own[signature - variant->build->signatures];
    if (own->progress == ABSENT) {
        own->variant = variant;
        own->subject = signature;
    }
    bool is_served =
        !variant->key.packed && (shared->program ? own->is_needless : is_final(shared));
    return is_served ? shared : own;
}

static target *await_target(cwi_cl_builder *builder, cwi_cl_variant *variant,
                            const cwi_cl_signature *signature)
{
    for (;;) {
        target *own = target_for(variant, signature);
        if (own->progress == DONE) {
            return own;
        }
        if (own->progress == BUILDING) {
            pthread_cond_wait(&builder->changed, &builder->lock);
        } else {
            build_target(builder, own);
        }
    }
}

static cwi_variant_status status_of(cwi_cl_builder *builder, target *own, bool starts)
{
    if (own->progress == DONE) {
        return (cwi_variant_status){own->program ? CWI_VARIANT_READY : CWI_VARIANT_FAILED, 0};
    }
    double now = cwi_wall_seconds();
    double seconds = own->variant->build->seconds;
    if (own->progress == ABSENT) {
        bool is_busy = builder->current || builder->queue.first;
        own->due = (is_busy ? CWI_MAX(builder->due, now) : now) + seconds;
    }
    if (own->progress == ABSENT && starts) {
        own->progress = QUEUED;
        builder->due = own->due;
        cwi_list_append(&builder->queue, &own->link);
        pthread_cond_broadcast(&builder->changed);
    }
    /* One that is late is taken to need as long again as it is late. */
    return (cwi_variant_status){own->progress == ABSENT ? CWI_VARIANT_ABSENT : CWI_VARIANT_BUILDING,
                                CWI_MAX(own->due - now, now - own->due)};
}

cwi_variant_status cwi_cl_variant_status(const cwi_cl_device *device, const cwi_cl_kernel *kernel,
                                         const cwi_cl_variant_key *key, cwi_variant_request request)
{
    unsigned position = device->facts->position;
    cwi_cl_build *build = &kernel->program->builds[position];
    cwi_cl_builder *builder = build->builder;
    const cwi_cl_signature *signature = kernel->on[position].signature;
    bool awaits = request == CWI_VARIANT_AWAIT;
    if (awaits) {
        cwi_cl_enter(&device->quirks);
    }
    pthread_mutex_lock(&builder->lock);
    cwi_cl_variant *variant = variant_for(build, key);
    cwi_variant_status status = {CWI_VARIANT_FAILED, 0};
    if (variant) {
        target *own =
            awaits ? await_target(builder, variant, signature) : target_for(variant, signature);
        status = status_of(builder, own, request == CWI_VARIANT_START);
    }
    pthread_mutex_unlock(&builder->lock);
    if (awaits) {
        cwi_cl_leave(&device->quirks);
    }
    return status;
}

/* The compiler's verdict stands, but any other failure is told once and then tried again. */
static void take_failure(target *own, cwi_error *error)
{
    cwi_fail(error, own->failure.status, "its variant for a part of the launch did not build: %s",
             cwi_error_text(&own->failure));
    if (own->failure.status != CW_ERROR_BUILD) {
        cwi_error_clear(&own->failure);
        own->progress = ABSENT;
    }
}

static cl_program program_for(cwi_cl_build *build, const cwi_cl_signature *signature,
                              const cwi_cl_variant_key *key, cwi_cl_shifting *shifting,
                              cwi_interval *building, cwi_error *error)
{
    pthread_mutex_lock(&build->builder->lock);
    cwi_cl_variant *variant = variant_for(build, key);
    target *own = variant ? await_target(build->builder, variant, signature) : NULL;
    cl_program program = own ? own->program : NULL;
    if (!own) {
        cwi_fail_memory(error);
    } else if (!program) {
        take_failure(own, error);
    } else {
        *shifting = own->shifting;
    }
    if (own && own->building.end > 0) {
        building->start =
            building->end > 0 ? CWI_MIN(building->start, own->building.start) : own->building.start;
        building->end = CWI_MAX(building->end, own->building.end);
        own->building = (cwi_interval){0};
    }
    pthread_mutex_unlock(&build->builder->lock);
    return program;
}

cl_kernel cwi_cl_create_variant_kernel(cwi_cl_build *build, const cwi_cl_signature *signature,
                                       const cwi_cl_variant_key *key, cwi_interval *building,
                                       cwi_error *error)
{
    cwi_cl_shifting shifting = CWI_CL_EDIT_KERNEL;
    cl_program program = cwi_cl_is_variant(key)
                             ? program_for(build, signature, key, &shifting, building, error)
                             : build->program;
    if (!program) {
        return NULL;
    }
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(
        program, shifting == CWI_CL_CALL_KERNEL ? CWI_CL_ENTRY : signature->symbol, &code);
    if (code != CL_SUCCESS) {
        cwi_cl_fail(error, code, "the driver could not create the kernel");
        return NULL;
    }
    return kernel;
}

static void release_target(target *own)
{
    if (own->program) {
        clReleaseProgram(own->program);
    }
    cwi_error_clear(&own->failure);
}

static void release_variants(cwi_cl_build *build)
{
    cwi_cl_enter(&build->device->quirks);
    while (build->variants) {
        cwi_cl_variant *variant = build->variants;
        build->variants = variant->next;
        release_target(&variant->shared);
        for (size_t i = 0; i < own_count(build, &variant->key); i++) {
            release_target(&variant->own[i]);
        }
        free(variant);
    }
    cwi_cl_leave(&build->device->quirks);
}

void cwi_cl_retire_variants(cwi_cl_build *build, void (*release)(cwi_cl_build *build))
{
    cwi_cl_builder *builder = build->builder;
    pthread_mutex_lock(&builder->lock);
    CWI_EACH(target, queued, builder->queue, link) {
        if (queued->variant->build == build) {
            cwi_list_remove(&builder->queue, &queued->link);
        }
    }
    bool is_current = builder->current == build;
    builder->release_current = is_current ? release : builder->release_current;
    pthread_mutex_unlock(&builder->lock);
    if (!is_current) {
        release_variants(build);
        release(build);
    }
}

static void build_next(cwi_cl_builder *builder)
{
    cwi_cl_enter(&builder->device->quirks);
    pthread_mutex_lock(&builder->lock);
    target *next = CWI_MEMBER(builder->queue.first, target, link);
    cwi_cl_build *build = next ? next->variant->build : NULL;
    if (next) {
        builder->current = build;
        build_target(builder, next);
        builder->current = NULL;
    }
    void (*release)(cwi_cl_build * build) = builder->release_current;
    builder->release_current = NULL;
    pthread_mutex_unlock(&builder->lock);
    cwi_cl_leave(&builder->device->quirks);
    if (build && release) {
        release_variants(build);
        release(build);
    }
}

static void run(void *argument)
{
    cwi_cl_builder *builder = argument;
    pthread_mutex_lock(&builder->lock);
    while (!builder->closing) {
        if (builder->queue.first) {
            pthread_mutex_unlock(&builder->lock);
            /* A launch may be waiting for it, so it is built even if the program is ending. */
            (void)cwi_background_begin();
            build_next(builder);
            cwi_background_end();
            pthread_mutex_lock(&builder->lock);
        } else {
            pthread_cond_wait(&builder->changed, &builder->lock);
        }
    }
    pthread_mutex_unlock(&builder->lock);
}

cwi_cl_builder *cwi_cl_builder_open(cwi_cl_device *device, cwi_error *error)
{
    cwi_cl_builder *builder = cwi_alloc(1, sizeof *builder);
    if (!builder) {
        cwi_fail_memory(error);
        return NULL;
    }
    *builder = (cwi_cl_builder){
        .device = device, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    int failure = uv_thread_create(&builder->thread, run, builder);
    if (failure) {
        free(builder);
        cwi_fail(error, CW_ERROR_NO_MEMORY, "a device's thread could not be started: %s",
                 uv_strerror(failure));
        return NULL;
    }
    return builder;
}

void cwi_cl_builder_close(cwi_cl_builder *builder)
{
    if (builder) {
        pthread_mutex_lock(&builder->lock);
        builder->closing = true;
        pthread_cond_broadcast(&builder->changed);
        pthread_mutex_unlock(&builder->lock);
        uv_thread_join(&builder->thread);
        free(builder);
    }
}
