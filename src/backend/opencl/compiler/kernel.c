/* A kernel on all devices. */
#include "backend/opencl/compiler/internal.h"

#include "base/hash.h"

static const cwi_cl_signature *find_signature(const cwi_cl_build *build, const char *name)
{
    for (size_t i = 0; build->program && i < build->signature_count; i++) {
        if (strcmp(build->signatures[i].name, name) == 0) {
            return &build->signatures[i];
        }
    }
    return NULL;
}

static cw_status resolve_types(cwi_cl_device *device, cwi_cl_program *program,
                               const cwi_cl_signature *signature, cwi_error *error)
{
    cwi_cl_build *build = &program->builds[device->facts->position];
    for (size_t i = 0; i < signature->parameter_count && !build->has_types; i++) {
        if (cwi_cl_is_unresolved(&signature->parameters[i])) {
            cwi_cl_enter(&device->quirks);
            cwi_cl_resolve_types(build, error);
            cwi_cl_leave(&device->quirks);
            break;
        }
    }
    return error->status;
}

/* Macros such as cl_khr_fp64 can give a kernel other parameters on another device. */
static bool agrees(const cwi_kernel_facts *facts, const cwi_cl_signature *signature)
{
    if (signature->parameter_count != facts->parameter_count ||
        memcmp(signature->required_local, facts->required_local, sizeof facts->required_local) !=
            0) {
        return false;
    }
    for (size_t i = 0; i < facts->parameter_count; i++) {
        const cw_parameter *a = &facts->parameters[i];
        const cw_parameter *b = &signature->parameters[i];
        if (a->kind != b->kind || a->type != b->type || a->width != b->width ||
            (a->bytes != b->bytes && a->bytes && b->bytes)) {
            return false;
        }
    }
    return true;
}

static bool has_twin(const cwi_cl_device *device, cwi_device_set devices)
{
    for (cwi_device_set set = devices; set; set &= set - 1) {
        if (device->backend->facts[cwi_lowest_device(set)].model == device->facts->model) {
            return true;
        }
    }
    return false;
}

static const char *why_unsplittable(const cwi_cl_build *build)
{
    if (build->has_variables) {
        return "its program has global variables, or macros that may declare some, which the parts "
               "could not share";
    }
    if (build->uses & CWI_USES_ENQUEUE) {
        return "its source enqueues kernels of its own";
    }
    if (build->uses & CWI_USES_ID_REGISTERS) {
        return "its source reads the work-group's id in assembly";
    }
    return build->uses & CWI_USES_ID_OPTION
               ? "its options redefine a work-item function, such as get_group_id"
               : NULL;
}

/* A pointer is packed only if it can be on all devices, whose included files may differ. */
static void find_packable(cwi_kernel_facts *facts, cwi_cl_build *build,
                          const cwi_cl_signature *signature, cwi_error *error)
{
    cwi_cl_packing packing = {.kernel = signature->name, .parameters = facts->parameters};
    for (size_t i = 0; i < CWI_MIN(facts->parameter_count, CWI_MOST_PACKABLE); i++) {
        const cw_parameter *parameter = &facts->parameters[i];
        packing.pointers |= (uint64_t)(parameter->kind == CW_PARAMETER_GLOBAL && parameter->bytes)
                            << i;
    }
    packing.pointers &= facts->devices ? facts->packable : UINT64_MAX;
    build->outline = build->outline ? build->outline : cwi_cl_outline_of(&build->source);
    const char *why = NULL;
    if (!build->outline || !cwi_cl_find_packable(build->outline, &packing, &why, facts->escapes)) {
        cwi_fail_memory(error);
    }
    facts->packable = packing.pointers;
    facts->unpackable = why ? why : facts->unpackable;
}

static void add_device(cwi_cl_kernel *kernel, cwi_cl_device *device,
                       const cwi_cl_signature *signature, cwi_error *error)
{
    cwi_kernel_facts *facts = &kernel->facts;
    unsigned position = device->facts->position;
    cwi_cl_build *build = &kernel->program->builds[position];
    if (!has_twin(device, facts->devices)) {
        if (resolve_types(device, kernel->program, signature, error) != CW_OK) {
            return;
        }
        if (!facts->devices) {
            facts->parameters = signature->parameters;
            facts->parameter_count = signature->parameter_count;
            memcpy(facts->required_local, signature->required_local, sizeof facts->required_local);
        } else if (!agrees(facts, signature)) {
            cwi_fail(error, CW_ERROR_BUILD, "its signature there differs from that on device %u",
                     cwi_lowest_device(facts->devices));
            return;
        }
        find_packable(facts, build, signature, error);
    }
    kernel->on[position].signature = signature;
    facts->devices |= cwi_device_bit(position);
    facts->max_work_group[position] = signature->max_work_group;
    facts->own_local_bytes[position] = signature->own_local_bytes;
    const char *unsliceable = cwi_cl_why_unsliceable(build, signature);
    facts->sliceable |= unsliceable ? 0 : cwi_device_bit(position);
    facts->unsliceable = unsliceable ? unsliceable : facts->unsliceable;
    kernel->on[position].uses = build->uses;
    facts->observes_groups |= (build->uses & CWI_USES_GROUPS) != 0;
    facts->unsplittable = facts->unsplittable ? facts->unsplittable : why_unsplittable(build);
}

static void add_devices(cwi_cl_backend *backend, cwi_cl_kernel *kernel, const char *name,
                        cwi_error *error)
{
    cwi_error first = {0};
    for (unsigned position = 0; position < backend->public.device_count; position++) {
        const cwi_cl_signature *signature =
            find_signature(&kernel->program->builds[position], name);
        cwi_error failure = {0};
        if (signature) {
            add_device(kernel, &backend->devices[position], signature, &failure);
        }
        if (failure.status != CW_OK) {
            cwi_warn(&backend->log, "kernel '%s' will not run on device %u: %s", name, position,
                     cwi_error_text(&failure));
            cwi_fail_from(failure.status == CW_ERROR_NO_MEMORY ? error : &first, &failure);
        }
        cwi_error_clear(&failure);
    }
    if (!kernel->facts.devices) {
        cwi_fail(&first, CW_ERROR_INVALID, "the program has no such kernel");
        cwi_fail(error, first.status, "kernel '%s': %s", name, cwi_error_text(&first));
    }
    cwi_error_clear(&first);
}

cwi_kernel_facts *cwi_cl_open_kernel(cwi_backend *backend, cwi_program_facts *program,
                                     const char *name, cwi_error *error)
{
    cwi_cl_kernel *kernel =
        cwi_alloc(1, sizeof *kernel + backend->device_count * sizeof *kernel->on);
    if (!kernel) {
        cwi_fail_memory(error);
        return NULL;
    }
    kernel->program = CWI_CONTAINER(program, cwi_cl_program, facts);
    kernel->name_hash = cwi_hash_text(CWI_HASH_START, name);
    kernel->facts.handle = kernel;
    pthread_mutex_lock(&kernel->program->typing);
    add_devices(cwi_cl_backend_of(backend), kernel, name, error);
    pthread_mutex_unlock(&kernel->program->typing);
    if (error->status != CW_OK) {
        free(kernel);
        return NULL;
    }
    kernel->facts.sliceable = kernel->facts.unsplittable ? 0 : kernel->facts.sliceable;
    return &kernel->facts;
}

void cwi_cl_release_kernel(cwi_backend *backend, cwi_kernel_facts *facts)
{
    cwi_cl_kernel *kernel = facts->handle;
    for (unsigned position = 0; position < backend->device_count; position++) {
        const cwi_cl_quirks *quirks = &cwi_cl_backend_of(backend)->devices[position].quirks;
        cwi_cl_enter(quirks);
        cwi_cl_release_instances(kernel->on[position].instances);
        cwi_cl_leave(quirks);
    }
    free(kernel);
}

const cwi_program_facts *cwi_cl_kernel_program(const cwi_cl_kernel *kernel)
{
    return &kernel->program->facts;
}

const cwi_cl_source *cwi_cl_kernel_source(const cwi_cl_kernel *kernel)
{
    const cwi_cl_build *builds = kernel->program->builds;
    const cwi_cl_source *first = &builds[cwi_lowest_device(kernel->facts.devices)].source;
    for (cwi_device_set set = kernel->facts.devices; set; set &= set - 1) {
        if (builds[cwi_lowest_device(set)].source.fingerprint != first->fingerprint) {
            return NULL;
        }
    }
    return first;
}
