/* Resolves the typedefs and structs of signatures, by running a kernel that describes them. */
#include "backend/opencl/compiler/internal.h"
#include "base/text.h"

/* The query gives each type's size, and its cw_type * CODE_BASE + its width, or 0 for a record. */
enum { CODE_BASE = 32 };

typedef struct answer {
    cl_uint bytes;
    cl_uint code;
} answer;

typedef struct query {
    cwi_cl_device *device;
    const cwi_cl_source *source;
    CWI_ARRAY(cwi_phrase) types;
    answer *answers;
} query;

bool cwi_cl_is_unresolved(const cw_parameter *parameter)
{
    if (strstr(parameter->type_name, "(unnamed") || strstr(parameter->type_name, "(anonymous")) {
        return false;
    }
    return cwi_cl_has_type(parameter) && parameter->bytes == 0 &&
           strcmp(cwi_cl_spell_type(parameter).text, "void") != 0;
}

static void write_code(cwi_text *text, const char *spelled)
{
    for (cw_type type = CW_I8; type <= CW_F64; type++) {
        const char *name = cwi_cl_type_name(type);
        unsigned code = (unsigned)type * CODE_BASE;
        if (type == CW_F64) {
            cwi_text_print(text, "#ifdef cl_khr_fp64\n");
        }
        cwi_text_print(text, "+ clweave_is(%s, %s, %u)\n", spelled, name, code + 1);
        if (type == CW_F16) {
            cwi_text_print(text, "#ifdef cl_khr_fp16\n");
        }
        cwi_text_print(text, "+ clweave_is_vector(%s, %s, %u)\n%s", spelled, name, code,
                       type == CW_F16 || type == CW_F64 ? "#endif\n" : "");
    }
}

static char *write_query(const query *own, size_t first, size_t count)
{
    cwi_text text = {0};
    cwi_text_print(&text,
                   "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
                   "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n"
                   "#define clweave_is(a, b, code) __builtin_types_compatible_p(a, b) * (code)\n"
                   "#define clweave_is_vector(a, b, code) clweave_is(a, b##2, code + 2) + "
                   "clweave_is(a, b##3, code + 3) + clweave_is(a, b##4, code + 4) + "
                   "clweave_is(a, b##8, code + 8) + clweave_is(a, b##16, code + 16)\n"
                   "__kernel void clweave_query(__global unsigned *clweave_out) {\n");
    for (size_t i = 0; i < count; i++) {
        const char *spelled = own->types.items[first + i].text;
        cwi_text_print(&text, "clweave_out[%zu] = sizeof(%s);\nclweave_out[%zu] = 0\n", 2 * i,
                       spelled, 2 * i + 1);
        write_code(&text, spelled);
        cwi_text_print(&text, ";\n");
    }
    cwi_text_print(&text, "}\n");
    return cwi_text_finish(&text);
}

/* A type that has no size, such as an incomplete struct, spoils the query. Halving finds it, and
 * it stays unknown. */
static void ask(query *own, size_t first, size_t count, cwi_error *error)
{
    char *text = write_query(own, first, count);
    if (!text) {
        cwi_fail_memory(error);
        return;
    }
    cwi_error failure = {0};
    cl_program program = cwi_cl_compile(own->device, own->source, "", text, &failure);
    free(text);
    if (program) {
        cl_int code =
            cwi_cl_run_query(own->device, program, own->answers + first, count * sizeof(answer));
        clReleaseProgram(program);
        if (code != CL_SUCCESS) {
            cwi_cl_fail(error, code, "the types of its parameters could not be found out");
        }
    } else if (failure.status != CW_ERROR_BUILD) {
        cwi_fail_from(error, &failure);
    } else if (count > 1) {
        ask(own, first, count / 2, error);
        ask(own, first + count / 2, count - count / 2, error);
    }
    cwi_error_clear(&failure);
}

/* Adds the parameter's type to the questions if it is new, or else takes its answer if it has one.
 */
static bool visit(query *own, cw_parameter *parameter)
{
    cwi_phrase spelled = cwi_cl_spell_type(parameter);
    size_t i = 0;
    while (i < own->types.count && strcmp(own->types.items[i].text, spelled.text) != 0) {
        i++;
    }
    if (i == own->types.count) {
        return CWI_PUSH(own->types, spelled);
    }
    if (own->answers) {
        const answer *found = &own->answers[i];
        parameter->bytes = found->bytes;
        parameter->type = (cw_type)(found->code / CODE_BASE);
        parameter->width = CWI_MAX(found->code % CODE_BASE, 1);
    }
    return true;
}

static bool visit_all(query *own, cwi_cl_build *build)
{
    for (size_t i = 0; i < build->signature_count; i++) {
        for (size_t position = 0; position < build->signatures[i].parameter_count; position++) {
            cw_parameter *parameter = &build->signatures[i].parameters[position];
            if (cwi_cl_is_unresolved(parameter) && !visit(own, parameter)) {
                return false;
            }
        }
    }
    return true;
}

cw_status cwi_cl_resolve_types(cwi_cl_build *build, cwi_error *error)
{
    query own = {.device = build->device, .source = &build->source};
    if (visit_all(&own, build)) {
        own.answers = cwi_alloc(own.types.count, sizeof(answer));
    }
    if (own.answers) {
        ask(&own, 0, own.types.count, error);
    } else {
        cwi_fail_memory(error);
    }
    if (error->status == CW_OK) {
        visit_all(&own, build);
        build->has_types = true;
    }
    free(own.answers);
    free(own.types.items);
    return error->status;
}
