/* Builds fused kernels one after the other, on a thread that is started for the first. */
#include "base/background.h"
#include "fuse/internal.h"

/* A build costs a core about this long, which the end of a program may have to wait for. */
static const double BUILD_SECONDS = 0.25;

/* A driver that compiles at the first launch does so for each variant, and stalls its device. */
static const double FIRST_LAUNCHES = 2.5;

/* The user's macros may have changed the types of our parameters. */
static bool is_as_promised(const cwi_fusion *fusion, const cwi_kernel_facts *built)
{
    const cwi_kernel_facts *promised = &fusion->facts;
    bool is = built->parameter_count == promised->parameter_count &&
              !(promised->devices & ~built->devices) && !(promised->sliceable & ~built->sliceable);
    for (size_t i = 0; is && i < promised->parameter_count; i++) {
        const cw_parameter *a = &promised->parameters[i];
        const cw_parameter *b = &built->parameters[i];
        is = a->kind == b->kind &&
             (a->kind != CW_PARAMETER_VALUE || (a->type == b->type && a->bytes == b->bytes));
    }
    for (cwi_device_set set = promised->devices; is && set; set &= set - 1) {
        is = fusion->group_items <= built->max_work_group[cwi_lowest_device(set)];
    }
    return is;
}

static bool build_from(cwi_fuser *fuser, cwi_fusion *fusion, const cwi_fused_source *given)
{
    cwi_backend *backend = fuser->backend;
    cwi_source source = {.text = given->text, .file = "fused", .options = given->options};
    cwi_error error = {0};
    cwi_program_facts *program = backend->functions->build(backend, &source, &error);
    cwi_kernel_facts *built =
        program ? backend->functions->open_kernel(backend, program, CWI_FUSED_NAME, &error) : NULL;
    if (built && is_as_promised(fusion, built)) {
        fusion->program = program;
        fusion->built = built;
        fusion->facts.handle = built->handle;
        return true;
    }
    cwi_warn(fuser->log, "one way to fuse %s is given up: %s", fusion->kernel.name,
             built ? "the kernel cannot be launched as they are" : cwi_error_text(&error));
    if (built) {
        backend->functions->release_kernel(backend, built);
    }
    if (program) {
        backend->functions->release_program(backend, program);
    }
    cwi_error_clear(&error);
    return false;
}

static void build(cwi_fuser *fuser, cwi_fusion *fusion)
{
    if (fusion->kernel.fusion == CWI_FUSION_BUILDING) {
        fusion->holds = build_from(fuser, fusion, &fusion->sources[0]);
        bool is_built = fusion->holds ||
                        (fusion->sources[1].text && build_from(fuser, fusion, &fusion->sources[1]));
        atomic_store(&fusion->kernel.fusion, is_built ? CWI_FUSION_READY : CWI_FUSION_FAILED);
    }
}

static void *run(void *argument)
{
    cwi_fuser *fuser = argument;
    pthread_mutex_lock(&fuser->lock);
    while (!fuser->closing) {
        if (fuser->ended == fuser->started) {
            pthread_cond_wait(&fuser->changed, &fuser->lock);
            continue;
        }
        cwi_fusion *fusion = fuser->fusions[fuser->ended];
        pthread_mutex_unlock(&fuser->lock);
        if (cwi_background_begin()) {
            build(fuser, fusion);
        } else {
            atomic_store(&fusion->kernel.fusion, CWI_FUSION_FAILED);
        }
        cwi_background_end();
        pthread_mutex_lock(&fuser->lock);
        fuser->ended++;
        pthread_cond_broadcast(&fuser->changed);
    }
    pthread_mutex_unlock(&fuser->lock);
    return NULL;
}

void cwi_start_builds(cwi_fuser *fuser)
{
    if (fuser->started == fuser->fusion_count) {
        return;
    }
    fuser->started = fuser->fusion_count;
    fuser->has_thread = fuser->has_thread || pthread_create(&fuser->thread, NULL, run, fuser) == 0;
    for (; !fuser->has_thread && fuser->ended < fuser->started; fuser->ended++) {
        atomic_store(&fuser->fusions[fuser->ended]->kernel.fusion, CWI_FUSION_FAILED);
    }
    pthread_cond_broadcast(&fuser->changed);
}

void cwi_fuser_await(cwi_fuser *fuser)
{
    pthread_mutex_lock(&fuser->lock);
    while (fuser->ended < fuser->started) {
        pthread_cond_wait(&fuser->changed, &fuser->lock);
    }
    pthread_mutex_unlock(&fuser->lock);
}

void cwi_fuser_set_price(cwi_fuser *fuser, double seconds)
{
    pthread_mutex_lock(&fuser->lock);
    fuser->price = seconds;
    pthread_mutex_unlock(&fuser->lock);
}

cwi_fuser *cwi_fuser_create(cwi_backend *backend, cwi_fuse_mode mode, const cwi_log *log)
{
    cwi_fuser *fuser = cwi_alloc(1, sizeof *fuser);
    if (!fuser) {
        return NULL;
    }
    fuser->backend = backend;
    fuser->log = log;
    fuser->mode = !backend->functions->text_traits   ? CWI_FUSE_OFF
                  : !backend->functions->write_fused ? CWI_MIN(mode, CWI_FUSE_PLANNED)
                                                     : mode;
    fuser->fastest = cwi_fastest_device(backend, cwi_first_devices(backend->device_count));
    fuser->price = mode == CWI_FUSE_EAGERLY
                       ? 0
                       : BUILD_SECONDS + FIRST_LAUNCHES * fuser->fastest->first_launch_seconds;
    pthread_mutex_init(&fuser->lock, NULL);
    pthread_cond_init(&fuser->changed, NULL);
    return fuser;
}

void cwi_fuser_destroy(cwi_fuser *fuser)
{
    if (!fuser) {
        return;
    }
    pthread_mutex_lock(&fuser->lock);
    fuser->closing = true;
    pthread_cond_broadcast(&fuser->changed);
    pthread_mutex_unlock(&fuser->lock);
    if (fuser->has_thread) {
        pthread_join(fuser->thread, NULL);
    }
    for (size_t i = 0; i < fuser->fusion_count; i++) {
        cwi_fusion_destroy(fuser->backend, fuser->fusions[i]);
    }
    pthread_cond_destroy(&fuser->changed);
    pthread_mutex_destroy(&fuser->lock);
    free(fuser);
}
