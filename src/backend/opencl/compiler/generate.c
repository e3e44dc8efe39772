/* Writes the variants of a program in which a part of a launch looks like the whole.
 *
 * Macros before the source replace the work-item functions, which so reach helper functions too.
 * A kernel on slices moves each pointer from the start of its slice to that of the array. */
#include "backend/opencl/compiler/internal.h"
#include "base/text.h"

/* PoCL tells its optimiser that the offset of a small launch is small too. A zero that comes out of
 * floating point, through which the optimiser follows no ranges, keeps that from spreading. */
static void write_given_ids(cwi_text *text, const cwi_cl_quirks *quirks)
{
    /* PoCL 7 cannot link get_global_offset of a dimension that is not constant. */
    cwi_text_print(
        text,
        "size_t clweave_given_offset(uint d) { return (d == 0 ? get_global_offset(0) : "
        "d == 1 ? get_global_offset(1) : get_global_offset(2))%s; }\n",
        quirks->assumes_small_offsets ? " + (size_t)((float)get_num_groups(0) * 0x1p-40f)" : "");
    /* That sum holds only for uniform work-groups, which are all that PoCL has. */
    cwi_text_print(
        text, "size_t clweave_given_id(uint d) { return %s; }\n",
        quirks->assumes_small_offsets
            ? "clweave_given_offset(d) + get_group_id(d) * get_local_size(d) + get_local_id(d)"
            : "get_global_id(d)");
}

static void write_key(cwi_text *text, const cwi_cl_variant_key *key)
{
    cwi_text_add(text, "size_t clweave_base(uint d) { return ");
    for (unsigned axis = 0; axis < 3; axis++) {
        cwi_text_print(text, "d == %u ? (size_t)%zuUL : ", axis, key->base[axis]);
    }
    cwi_text_add(text, "0; }\nsize_t clweave_get_global_offset(uint d) { return ");
    for (unsigned axis = 0; axis < 3; axis++) {
        cwi_text_print(text, "d == %u ? (size_t)%zuUL : ", axis, key->origin[axis]);
    }
    cwi_text_add(text, "0; }\nsize_t clweave_get_global_size(uint d) { return ");
    for (unsigned axis = 0; axis < 3; axis++) {
        if (key->carrier_rank && axis == key->carried_axis) {
            cwi_text_print(text, "d == %u ? clweave_given_offset(2) : ", axis);
        } else if (key->size[axis]) {
            cwi_text_print(text, "d == %u ? (size_t)%zuUL : ", axis, key->size[axis]);
        }
    }
    cwi_text_add(text, "get_global_size(d); }\n");
    if (key->carrier_rank) {
        cwi_text_print(text, "uint clweave_get_work_dim(void) { return %u; }\n", key->carrier_rank);
    } else {
        cwi_text_add(text, "uint clweave_get_work_dim(void) { return get_work_dim(); }\n");
    }
    cwi_text_print(text, "#define clweave_axes %u\n", key->carrier_rank ? key->carrier_rank : 3);
}

/* Beyond the launch's axes the driver's own answers stand, which need not be the standard's.
 * Offsets are below 2^31, and GPUs divide 32-bit numbers much faster. */
static const char id_functions[] =
    "size_t clweave_place(uint d) { return d < clweave_axes ? clweave_base(d) + "
    "clweave_given_id(d) : clweave_axes < 3 ? 0 : get_global_id(d); }\n"
    "size_t clweave_get_global_id(uint d) { return clweave_get_global_offset(d) + "
    "clweave_place(d); }\n"
    "size_t clweave_get_group_id(uint d) { return get_group_id(d) + (d < clweave_axes && "
    "get_local_size(d) ? clweave_base(d) / get_local_size(d) + "
    "(uint)clweave_given_offset(d) / (uint)get_local_size(d) : 0); }\n"
    "size_t clweave_get_num_groups(uint d) { return d < clweave_axes && get_local_size(d) ? "
    "clweave_get_global_size(d) / get_local_size(d) : get_num_groups(d); }\n"
    "#if __OPENCL_C_VERSION__ >= 200\n"
    "size_t clweave_get_global_linear_id(void) { return clweave_place(0) + "
    "clweave_get_global_size(0) * (clweave_place(1) + clweave_get_global_size(1) * "
    "clweave_place(2)); }\n"
    "#endif\n";

/* The source's directives test the new name, so it is a macro just if the driver's name is one. */
static void write_replacements(cwi_text *text)
{
    for (const char *const *name = cwi_cl_id_functions; *name; name++) {
        cwi_text_print(text, "#ifdef %s\n#undef %s\n#define clweave_%s clweave_%s\n#endif\n", *name,
                       *name, *name, *name);
        cwi_text_print(text, "#define %s clweave_%s\n", *name, *name);
    }
}

static size_t shift_count(const cwi_cl_signature *signature)
{
    size_t count = 0;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        count += cwi_cl_takes_shift(&signature->parameters[i]);
    }
    return count;
}

size_t cwi_cl_parameter_count(const cwi_cl_signature *signature, const cwi_cl_variant_key *key)
{
    return signature->parameter_count + (key->shifted ? shift_count(signature) : 0) +
           cwi_cl_layout_parameter_count(key->packed, key->scattered);
}

/* The hooks lie among the user's macros, so they say nothing but our names and the parameters'. A
 * pointer is moved through its address, as it may be const and its type may have no name. */
static const char hook_macros[] =
    "typedef long clweave_shift;\n"
    "typedef __global char *__attribute__((may_alias)) clweave_global_bytes;\n"
    "typedef __constant char *__attribute__((may_alias)) clweave_constant_bytes;\n"
    "typedef clweave_global_bytes __private *clweave_global;\n"
    "typedef clweave_constant_bytes __private *clweave_constant;\n"
    "#define clweave_join(a, b) a##b\n"
    "#define clweave_parameters(name) clweave_join(clweave_parameters_, name)\n"
    "#define clweave_arguments(name) clweave_join(clweave_arguments_, name)\n"
    "#define clweave_prologue(name) clweave_join(clweave_prologue_, name)\n";

/* With `packing`, it gets shifts and those layouts. */
static void write_hooks(cwi_text *text, const cwi_cl_signature *signature,
                        const cwi_cl_packing *packing)
{
    size_t shifts = packing ? shift_count(signature) : 0;
    cwi_text_print(text, "#define clweave_parameters_%s", signature->symbol);
    for (size_t i = 0; i < shifts; i++) {
        cwi_text_print(text, " , clweave_shift clweave_shift_%zu", i);
    }
    if (packing) {
        cwi_cl_write_layout_parameters(text, packing);
    }
    cwi_text_print(text, "\n#define clweave_arguments_%s", signature->symbol);
    for (size_t i = 0; i < shifts; i++) {
        cwi_text_add(text, " , 0");
    }
    if (packing) {
        cwi_cl_write_blank_layouts(text, packing);
    }
    cwi_text_print(text, "\n#define clweave_prologue_%s", signature->symbol);
    const cw_parameter *parameter = signature->parameters;
    for (size_t i = 0; i < shifts; parameter++) {
        size_t position = (size_t)(parameter - signature->parameters);
        if (position < CWI_MOST_PACKABLE && (packing->pointers >> position & 1)) {
            i++;
        } else if (cwi_cl_takes_shift(parameter)) {
            cwi_text_print(text, " *(clweave_%s)&%s -= clweave_shift_%zu;",
                           parameter->kind == CW_PARAMETER_GLOBAL ? "global" : "constant",
                           parameter->name, i++);
        }
    }
    cwi_text_add(text, "\n");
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
static void write_entry(cwi_text *text, const cwi_cl_signature *signature)
{
    const size_t *local = signature->required_local;
    if (local[0]) {
        cwi_text_print(text, "__attribute__((reqd_work_group_size(%zu, %zu, %zu))) ", local[0],
                       local[1], local[2]);
    }
    /* PoCL 3 crashes on some barriers if it is left to inline the call itself. */
    cwi_text_add(text, "__attribute__((flatten)) __kernel void " CWI_CL_ENTRY "(");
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
    cwi_text_add(text, "); }\n");
}

static char *add_hooks(const cwi_cl_build *build, const char *text)
{
    const char **names = cwi_alloc(build->signature_count, sizeof *names);
    for (size_t i = 0; names && i < build->signature_count; i++) {
        names[i] = build->signatures[i].name;
    }
    char *hooked = names ? cwi_cl_add_kernel_hooks(text, names, build->signature_count) : NULL;
    free((void *)names);
    return hooked;
}

#define ONLY_IF_EDITED                                                                             \
    ", a kernel can take slices of arrays only if its name, parameters and opening brace stand "   \
    "together in the source or in one macro"

const char *cwi_cl_why_uncallable(const cwi_cl_build *build, const cwi_cl_signature *signature)
{
    if (build->uses & CWI_USES_SUB_GROUP_SIZE) {
        return "with a required sub-group size" ONLY_IF_EDITED;
    }
    /* On PoCL all work-groups would share them. */
    const cwi_cl_quirks *quirks = &build->device->quirks;
    bool may_have_locals = signature->own_local_bytes ||
                           (quirks->omits_local_bytes && (build->uses & CWI_USES_LOCALS));
    return may_have_locals && !quirks->calls_local_kernels ? "with local variables" ONLY_IF_EDITED
                                                           : NULL;
}

static bool is_kernels_name(const cwi_cl_build *build, const char *name, size_t length)
{
    bool found = false;
    for (size_t i = 0; i < build->signature_count && !found; i++) {
        found = strlen(build->signatures[i].name) == length &&
                strncmp(build->signatures[i].name, name, length) == 0;
    }
    return found;
}

const char *cwi_cl_why_unsliceable(const cwi_cl_build *build, const cwi_cl_signature *signature)
{
    static const char hook[] = "clweave_prologue(";
    const char *hindrance = cwi_cl_why_uncallable(build, signature);
    char *hooked = hindrance ? add_hooks(build, build->source.text) : NULL;
    bool may_be_found = !hooked;
    for (const char *at = hooked; !may_be_found && (at = strstr(at, hook));) {
        at += strlen(hook);
        size_t length = strcspn(at, ")");
        may_be_found =
            !is_kernels_name(build, at, length) ||
            (strlen(signature->name) == length && strncmp(signature->name, at, length) == 0);
    }
    free(hooked);
    return may_be_found ? NULL : hindrance;
}

static char *map_subscripts(const cwi_cl_build *build, const cwi_cl_packing *packing)
{
    cwi_cl_outline *outline = cwi_cl_outline_of(&build->source);
    char *text = outline ? cwi_cl_map_subscripts(outline, packing) : NULL;
    cwi_cl_free_outline(outline);
    return text;
}

static char *edit_source(const cwi_cl_build *build, const cwi_cl_variant_key *key,
                         const cwi_cl_packing *packing, bool hooks)
{
    char *text = key->packed ? map_subscripts(build, packing) : cwi_strdup(build->source.text);
    if (text && hooks) {
        char *hooked = add_hooks(build, text);
        free(text);
        text = hooked;
    }
    if (!text || !key->replaces_ids) {
        return text;
    }
    char *renamed = cwi_cl_rename_id_functions(text);
    free(text);
    return renamed;
}

cl_program cwi_cl_compile_variant(const cwi_cl_build *build, const cwi_cl_variant_key *key,
                                  const cwi_cl_signature *subject, cwi_cl_shifting shifting,
                                  cwi_error *error)
{
    bool hooks = key->shifted && shifting == CWI_CL_EDIT_KERNEL;
    cwi_text before = {0};
    cwi_text after = {0};
    cwi_text_add(&before, key->isolated ? "typedef int clweave_isolated;\n" : "");
    if (key->replaces_ids) {
        write_given_ids(&before, &build->device->quirks);
        write_key(&before, key);
        cwi_text_add(&before, id_functions);
        write_replacements(&before);
    }
    cwi_cl_packing packing = {0};
    if (key->packed) {
        packing = (cwi_cl_packing){subject->name, subject->parameters, key->packed, key->scattered,
                                   key->layered};
        cwi_cl_write_mapping(&before, &packing);
    }
    if (hooks) {
        cwi_text_add(&before, hook_macros);
        for (size_t i = 0; i < build->signature_count; i++) {
            write_hooks(&before, &build->signatures[i],
                        !subject || subject == &build->signatures[i] ? &packing : NULL);
        }
    } else if (key->shifted) {
        write_entry(&after, subject);
    }
    cwi_cl_source source = {.text = edit_source(build, key, &packing, hooks),
                            .options = build->source.options};
    char *prelude = cwi_text_finish(&before);
    char *entry = cwi_text_finish(&after);
    cl_program program = NULL;
    if (source.text && prelude && entry) {
        program = cwi_cl_compile(build->device, &source, prelude, entry, error);
    } else {
        cwi_fail_memory(error);
    }
    free(entry);
    free(prelude);
    free(source.text);
    return program;
}
