/* Builds the variants of a program in which a part of a launch looks like the whole.
 *
 * Macros before the source replace the work-item functions, which so reach helper functions too.
 * Entry kernels after it move each pointer from the start of its slice to that of the array. */
#include "backend/host.h"
#include "backend/opencl/compiler/internal.h"
#include "base/text.h"

static const char *const replaced[] = {
    "work_dim", "global_id", "global_size", "global_offset", "group_id", "num_groups",
};

/* PoCL tells its optimiser that the offset of a small launch is small too. A zero that comes out of
 * floating point, through which the optimiser follows no ranges, keeps that from spreading. */
static void write_given_offset(cwi_text *text, const cwi_cl_quirks *quirks)
{
    cwi_text_print(text, "size_t clweave_given(uint clweave_d) { return (");
    /* PoCL 7 cannot link get_global_offset of a dimension that is not constant. */
    for (unsigned axis = 0; axis < 3; axis++) {
        cwi_text_print(text, "clweave_d == %u ? get_global_offset(%u) : ", axis, axis);
    }
    cwi_text_print(
        text, "0)%s; }\n",
        quirks->assumes_small_offsets ? " + (size_t)((float)get_num_groups(0) * 0x1p-40f)" : "");
}

/* These come before the names are replaced. All names are ours, since options may define any other.
 */
static void write_functions(cwi_text *text, const cwi_cl_variant_key *key)
{
    cwi_text_print(text, "size_t clweave_base(uint clweave_d) { return ");
    for (unsigned axis = 0; axis < 3; axis++) {
        cwi_text_print(text, "clweave_d == %u ? (size_t)%zuUL : ", axis, key->base[axis]);
    }
    cwi_text_print(text, "0; }\nsize_t clweave_global_size(uint clweave_d) { return ");
    for (unsigned axis = 0; axis < 3; axis++) {
        if (key->carrier_rank && axis == key->carried_axis) {
            cwi_text_print(text, "clweave_d == %u ? clweave_given(2) : ", axis);
        } else if (key->size[axis]) {
            cwi_text_print(text, "clweave_d == %u ? (size_t)%zuUL : ", axis, key->size[axis]);
        }
    }
    cwi_text_print(text, "get_global_size(clweave_d); }\n");
    if (key->carrier_rank) {
        cwi_text_print(text, "uint clweave_work_dim(void) { return %u; }\n", key->carrier_rank);
    } else {
        cwi_text_print(text, "uint clweave_work_dim(void) { return get_work_dim(); }\n");
    }
    /* Offsets are below 2^31, and GPUs divide 32-bit numbers much faster. */
    cwi_text_print(
        text,
        "size_t clweave_offset(uint clweave_d) { return clweave_d < %u ? clweave_given(clweave_d) "
        ": 0; }\n"
        "size_t clweave_global_offset(uint clweave_d) { return 0 * clweave_d; }\n"
        "size_t clweave_global_id(uint clweave_d) { return clweave_base(clweave_d) + "
        "clweave_offset(clweave_d) + "
        "get_group_id(clweave_d) * get_local_size(clweave_d) + get_local_id(clweave_d); }\n"
        "size_t clweave_group_id(uint clweave_d) { return clweave_base(clweave_d) / "
        "get_local_size(clweave_d) + "
        "(uint)clweave_offset(clweave_d) / (uint)get_local_size(clweave_d) + "
        "get_group_id(clweave_d); }\n"
        "size_t clweave_num_groups(uint clweave_d) { "
        "return clweave_global_size(clweave_d) / get_local_size(clweave_d); }\n",
        key->carrier_rank ? 2 : 3);
}

static char *write_prelude(const cwi_cl_variant_key *key, const cwi_cl_quirks *quirks)
{
    cwi_text text = {0};
    if (key->isolated) {
        cwi_text_print(&text, "typedef int clweave_isolated;\n");
    }
    if (!key->replaces_ids) {
        return cwi_text_finish(&text);
    }
    write_given_offset(&text, quirks);
    write_functions(&text, key);
    for (size_t i = 0; i < sizeof replaced / sizeof *replaced; i++) {
        cwi_text_print(&text, "#undef get_%s\n#define get_%s clweave_%s\n", replaced[i],
                       replaced[i], replaced[i]);
    }
    cwi_text_print(&text, "#if __OPENCL_C_VERSION__ >= 200\n"
                          "size_t clweave_global_linear_id(void) { return get_global_id(0) + "
                          "get_global_size(0) * (get_global_id(1) + get_global_size(1) * "
                          "get_global_id(2)); }\n"
                          "#undef get_global_linear_id\n"
                          "#define get_global_linear_id clweave_global_linear_id\n"
                          "#endif\n");
    return cwi_text_finish(&text);
}

cwi_phrase cwi_cl_entry_name(size_t position)
{
    return cwi_phrase_of("clweave_entry_%zu", position);
}

static const char *space_of(const cw_parameter *parameter)
{
    return parameter->kind == CW_PARAMETER_GLOBAL     ? "__global"
           : parameter->kind == CW_PARAMETER_CONSTANT ? "__constant"
                                                      : "__local";
}

static void declare_parameter(cwi_text *text, const cw_parameter *parameter, size_t position)
{
    const char *comma = position ? ", " : "";
    if (cwi_cl_takes_shift(parameter)) {
        cwi_text_print(text, "%s%s char *", comma, space_of(parameter));
    } else if (parameter->kind == CW_PARAMETER_LOCAL) {
        /* Drivers align local memory by the type that is pointed to. */
        cwi_text_print(text, "%s__local int4 *", comma);
    } else if (parameter->kind == CW_PARAMETER_IMAGE2D || parameter->kind == CW_PARAMETER_IMAGE3D) {
        const char *access = parameter->read_only    ? "read_only"
                             : parameter->write_only ? "write_only"
                                                     : "read_write";
        cwi_text_print(text, "%s__%s image%dd_t ", comma, access,
                       parameter->kind == CW_PARAMETER_IMAGE2D ? 2 : 3);
    } else {
        cwi_text_print(text, "%s%s ", comma, parameter->type_name);
    }
    cwi_text_print(text, "clweave_%zu", position);
}

/* The kernel's own parameters come first, and then the shifts. */
static void write_entry(cwi_text *text, const cwi_cl_signature *signature, const char *name)
{
    const size_t *local = signature->required_local;
    if (local[0]) {
        cwi_text_print(text, "__attribute__((reqd_work_group_size(%zu, %zu, %zu))) ", local[0],
                       local[1], local[2]);
    }
    cwi_text_print(text, "__kernel void %s(", name);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        declare_parameter(text, &signature->parameters[i], i);
    }
    for (size_t i = 0; i < signature->parameter_count; i++) {
        if (cwi_cl_takes_shift(&signature->parameters[i])) {
            cwi_text_print(text, ", long clweave_shift_%zu", i);
        }
    }
    cwi_text_print(text, ") { %s(", signature->symbol);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const cw_parameter *parameter = &signature->parameters[i];
        cwi_text_print(text, "%s", i ? ", " : "");
        if (cwi_cl_takes_shift(parameter)) {
            cwi_text_print(text, "(%s void *)(clweave_%zu - clweave_shift_%zu)",
                           space_of(parameter), i, i);
        } else if (parameter->kind == CW_PARAMETER_LOCAL) {
            cwi_text_print(text, "(__local void *)clweave_%zu", i);
        } else {
            cwi_text_print(text, "clweave_%zu", i);
        }
    }
    cwi_text_print(text, "); }\n");
}

/* All kernels get theirs at once, since a build costs much more than an entry. */
static char *write_entries(const cwi_cl_variant_key *key, const cwi_cl_build *build)
{
    cwi_text text = {0};
    for (size_t i = 0; key->shifted && i < build->signature_count; i++) {
        if (build->signatures[i].sliceable && build->signatures[i].parameter_count > 0) {
            write_entry(&text, &build->signatures[i], cwi_cl_entry_name(i).text);
        }
    }
    return cwi_text_finish(&text);
}

static cwi_cl_variant *add_variant(cwi_cl_device *device, cwi_cl_program *program,
                                   const cwi_cl_variant_key *key, cwi_error *error)
{
    cwi_cl_build *build = &program->builds[device->facts->position];
    cwi_cl_variant *variant = cwi_alloc(1, sizeof *variant);
    char *prelude = write_prelude(key, &device->quirks);
    char *entries = write_entries(key, build);
    cl_program built = NULL;
    if (variant && prelude && entries) {
        built = cwi_cl_compile(device, &program->source, prelude, entries, error);
    } else {
        cwi_fail_memory(error);
    }
    free(entries);
    free(prelude);
    if (!built) {
        free(variant);
        return NULL;
    }
    *variant = (cwi_cl_variant){.next = build->variants, .key = *key, .program = built};
    return build->variants = variant;
}

cl_program cwi_cl_variant_of(cwi_cl_device *device, cwi_cl_program *program,
                             const cwi_cl_variant_key *key, cwi_interval *building,
                             cwi_error *error)
{
    cwi_cl_build *build = &program->builds[device->facts->position];
    if (!key->replaces_ids && !key->shifted && !key->isolated) {
        return build->program;
    }
    pthread_mutex_lock(&build->lock);
    cwi_cl_variant *variant = build->variants;
    while (variant && memcmp(&variant->key, key, sizeof *key) != 0) {
        variant = variant->next;
    }
    if (!variant) {
        building->start = building->end > 0 ? building->start : cwi_wall_seconds();
        variant = add_variant(device, program, key, error);
        building->end = cwi_wall_seconds();
    }
    pthread_mutex_unlock(&build->lock);
    return variant ? variant->program : NULL;
}
