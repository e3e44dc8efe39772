/* Reads the signatures of a build's kernels from the driver. */
#include "backend/opencl/compiler/internal.h"

enum { LONGEST_NAME = 1024 };

const char *cwi_cl_type_name(cw_type type)
{
    static const char *const names[] = {
        [CW_I8] = "char",  [CW_U8] = "uchar",  [CW_I16] = "short",  [CW_U16] = "ushort",
        [CW_I32] = "int",  [CW_U32] = "uint",  [CW_I64] = "long",   [CW_U64] = "ulong",
        [CW_F16] = "half", [CW_F32] = "float", [CW_F64] = "double",
    };
    return names[type];
}

/* PoCL renames whatever is called like a built-in function, such as a kernel named step. */
static const char *users_name(const char *name)
{
    static const char prefix[] = "_cl_";
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

static const char *skip_qualifiers(const char *name)
{
    static const char *const qualifiers[] = {"__global ", "__constant ", "__local ", "__private ",
                                             "const ",    "volatile ",   "signed "};
    for (size_t i = 0; i < sizeof qualifiers / sizeof *qualifiers; i++) {
        if (strncmp(name, qualifiers[i], strlen(qualifiers[i])) == 0) {
            return skip_qualifiers(name + strlen(qualifiers[i]));
        }
    }
    return name;
}

cwi_phrase cwi_cl_spell_type(const cw_parameter *parameter)
{
    const char *name = skip_qualifiers(parameter->type_name);
    /* A pointer to arrays counts as one to their items. */
    size_t length = strcspn(name, "*[");
    if (name[length] == '\0' && parameter->kind != CW_PARAMETER_VALUE) {
        return cwi_phrase_of("__typeof__(*(%s)0)", name);
    }
    while (length > 0 && (name[length - 1] == ' ' || name[length - 1] == '(')) {
        length--;
    }
    bool is_unsigned = strncmp(name, "unsigned ", strlen("unsigned ")) == 0;
    size_t skipped = is_unsigned ? strlen("unsigned ") : 0;
    return cwi_phrase_of("%s%.*s", is_unsigned ? "u" : "", (int)(length - skipped), name + skipped);
}

static void recognise_type(cw_parameter *parameter)
{
    cwi_phrase spelled = cwi_cl_spell_type(parameter);
    const char *name = strncmp(spelled.text, "enum ", strlen("enum ")) == 0 ? "int" : spelled.text;
    for (cw_type type = CW_I8; type <= CW_F64; type++) {
        size_t length = strlen(cwi_cl_type_name(type));
        if (strncmp(name, cwi_cl_type_name(type), length) != 0) {
            continue;
        }
        static const char *const widths[] = {[1] = "", "2", "3", "4", [8] = "8", [16] = "16"};
        for (size_t width = 1; width <= 16; width++) {
            if (widths[width] && strcmp(name + length, widths[width]) == 0) {
                parameter->type = type;
                parameter->width = width;
                parameter->bytes = cw_type_bytes(type) * (width == 3 ? 4 : width);
            }
        }
    }
}

static cw_parameter_kind kind_of(const char *type_name, cl_kernel_arg_address_qualifier space,
                                 cl_kernel_arg_access_qualifier access)
{
    if (access != CL_KERNEL_ARG_ACCESS_NONE) {
        return strstr(type_name, "image2d_t")   ? CW_PARAMETER_IMAGE2D
               : strstr(type_name, "image3d_t") ? CW_PARAMETER_IMAGE3D
                                                : CW_PARAMETER_UNSUPPORTED;
    }
    if (strcmp(skip_qualifiers(type_name), "sampler_t") == 0) {
        return CW_PARAMETER_SAMPLER;
    }
    switch (space) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL:
        return CW_PARAMETER_GLOBAL;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT:
        return CW_PARAMETER_CONSTANT;
    case CL_KERNEL_ARG_ADDRESS_LOCAL:
        return CW_PARAMETER_LOCAL;
    default:
        return strcmp(type_name, "queue_t") == 0 ? CW_PARAMETER_UNSUPPORTED : CW_PARAMETER_VALUE;
    }
}

static cl_int read_parameter(cl_kernel kernel, cl_uint position, cw_parameter *parameter)
{
    char name[LONGEST_NAME];
    char type_name[LONGEST_NAME];
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier access = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    const struct {
        cl_kernel_arg_info question;
        size_t bytes;
        void *answer;
    } questions[] = {
        {CL_KERNEL_ARG_NAME, sizeof name, name},
        {CL_KERNEL_ARG_TYPE_NAME, sizeof type_name, type_name},
        {CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space},
        {CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access},
        {CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers},
    };
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++) {
        cl_int code = clGetKernelArgInfo(kernel, position, questions[i].question,
                                         questions[i].bytes, questions[i].answer, NULL);
        if (code != CL_SUCCESS) {
            return code;
        }
    }
    cw_parameter_kind kind = kind_of(type_name, space, access);
    bool is_const = kind == CW_PARAMETER_GLOBAL && (qualifiers & CL_KERNEL_ARG_TYPE_CONST);
    *parameter = (cw_parameter){
        .name = cwi_strdup(users_name(name)),
        .type_name = cwi_strdup(type_name),
        .kind = kind,
        .read_only =
            is_const || kind == CW_PARAMETER_CONSTANT || access == CL_KERNEL_ARG_ACCESS_READ_ONLY,
        .write_only = access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
        .width = 1,
    };
    if (!parameter->name || !parameter->type_name) {
        return CL_OUT_OF_HOST_MEMORY;
    }
    if (cwi_cl_has_type(parameter)) {
        recognise_type(parameter);
    }
    return CL_SUCCESS;
}

static cl_int read_limits(cwi_cl_device *device, cl_kernel kernel, cwi_cl_signature *signature)
{
    cl_ulong local_bytes = 0;
    cl_int code = clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_LOCAL_MEM_SIZE,
                                           sizeof local_bytes, &local_bytes, NULL);
    if (code == CL_SUCCESS) {
        code = clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                        sizeof signature->required_local, signature->required_local,
                                        NULL);
    }
    signature->max_work_group = device->facts->info.max_work_group;
    if (code == CL_SUCCESS && !device->quirks.understates_groups) {
        code = clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                        sizeof(size_t), &signature->max_work_group, NULL);
    }
    signature->own_local_bytes = local_bytes;
    return code;
}

static cl_int add_kernel(cwi_cl_build *build, cl_kernel kernel)
{
    char symbol[LONGEST_NAME];
    cl_uint count = 0;
    cl_int code = clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof symbol, symbol, NULL);
    if (code == CL_SUCCESS) {
        code = clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    }
    if (code != CL_SUCCESS) {
        return code;
    }
    if (cwi_cl_use_of_kernel(symbol)) {
        build->uses |= cwi_cl_use_of_kernel(symbol);
        return CL_SUCCESS;
    }
    if (build->marked.branches && cwi_cl_take_branches(build->marked.branches, symbol)) {
        return CL_SUCCESS;
    }
    cwi_cl_signature *signature = &build->signatures[build->signature_count++];
    signature->symbol = cwi_strdup(symbol);
    signature->parameters = cwi_alloc(count, sizeof(cw_parameter));
    if (!signature->symbol || !signature->parameters) {
        return CL_OUT_OF_HOST_MEMORY;
    }
    signature->name = users_name(signature->symbol);
    signature->parameter_count = count;
    code = read_limits(build->device, kernel, signature);
    for (cl_uint position = 0; position < count && code == CL_SUCCESS; position++) {
        code = read_parameter(kernel, position, &signature->parameters[position]);
    }
    return code;
}

cl_int cwi_cl_read_signatures(cwi_cl_build *build)
{
    size_t count = 0;
    cl_int code =
        clGetProgramInfo(build->program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
    if (code != CL_SUCCESS || count == 0) {
        return code;
    }
    cl_kernel *kernels = cwi_alloc(count, sizeof(cl_kernel));
    build->signatures = cwi_alloc(count, sizeof(cwi_cl_signature));
    code = kernels && build->signatures
               ? clCreateKernelsInProgram(build->program, (cl_uint)count, kernels, NULL)
               : CL_OUT_OF_HOST_MEMORY;
    count = code == CL_SUCCESS ? count : 0;
    for (size_t i = 0; i < count; i++) {
        code = code ? code : add_kernel(build, kernels[i]);
        clReleaseKernel(kernels[i]);
    }
    free((void *)kernels);
    return code;
}

void cwi_cl_release_signatures(cwi_cl_build *build)
{
    for (size_t i = 0; i < build->signature_count; i++) {
        cwi_cl_signature *signature = &build->signatures[i];
        for (size_t position = 0; position < signature->parameter_count; position++) {
            free((void *)signature->parameters[position].name);
            free((void *)signature->parameters[position].type_name);
        }
        free(signature->parameters);
        free(signature->symbol);
    }
    free(build->signatures);
}
