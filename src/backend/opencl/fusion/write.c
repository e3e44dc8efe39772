/* Writes a fused program: the state that is held, each stage's program, and the kernel.
 *
 * A stage that has held data runs as a copy of its kernel, which stands straight after that, under
 * the same macros. Any other is called as it is. But a kernel with barriers or local memory cannot
 * be called safely, so then its copy is the fused kernel, and begins by running the others. */
#include "backend/opencl/fusion/internal.h"

typedef struct writer {
    const cwi_recipe *recipe;
    cwi_text text;
    size_t first[CWI_MOST_STAGES + 1];      /* each stage's first parameter */
    size_t section[CWI_MOST_STAGES];        /* the first stage that has the same program */
    cwi_cl_names declared[CWI_MOST_STAGES]; /* that a section has renamed */
    size_t called;                          /* the stages that clweave_stages runs */
    bool has_several_programs;
} writer;

static const cwi_cl_source *source_of(const cwi_stage *stage)
{
    return cwi_cl_kernel_source(stage->kernel->handle);
}

static const cw_parameter *parameter_at(const writer *own, size_t position, size_t *stage)
{
    for (*stage = 0; own->first[*stage + 1] <= position;) {
        ++*stage;
    }
    return &own->recipe->stages[*stage].kernel->parameters[position - own->first[*stage]];
}

static cwi_phrase vector_of(const char *scalar, size_t width)
{
    return width > 1 ? cwi_phrase_of("%s%zu", scalar, width) : cwi_phrase_of("%s", scalar);
}

/* The type of some held data, or the unsigned one of its size. */
static cwi_phrase held_type(const writer *own, size_t held, bool as_bits)
{
    static const cw_type by_bytes[] = {[1] = CW_U8, [2] = CW_U16, [4] = CW_U32, [8] = CW_U64};
    size_t stage = 0;
    const cw_parameter *parameter = parameter_at(own, own->recipe->held[held].parameter, &stage);
    cw_type type = as_bits ? by_bytes[cw_type_bytes(parameter->type)] : parameter->type;
    return vector_of(cwi_cl_type_name(type), parameter->width);
}

static void write_name(writer *own, size_t stage, const char *name)
{
    size_t section = own->section[stage];
    if (cwi_cl_has_name(&own->declared[section], cwi_cl_word(name))) {
        cwi_text_print(&own->text, "clweave_%zu_", section);
    }
    cwi_text_add(&own->text, name);
}

static void declare_parameter(writer *own, size_t position)
{
    size_t stage = 0;
    const cw_parameter *parameter = parameter_at(own, position, &stage);
    if (parameter->kind != CW_PARAMETER_VALUE) {
        cwi_text_add(&own->text, parameter->kind == CW_PARAMETER_GLOBAL ? "__global char *"
                                                                        : "__constant char *");
    } else if (parameter->type != CW_RECORD) {
        cwi_text_add(&own->text,
                     vector_of(cwi_cl_type_name(parameter->type), parameter->width).text);
    } else {
        const char *space = strrchr(parameter->type_name, ' ');
        const char *name = space ? space + 1 : parameter->type_name;
        cwi_text_add_bytes(&own->text, parameter->type_name, (size_t)(name - parameter->type_name));
        write_name(own, stage, name);
    }
    cwi_text_print(&own->text, " clweave_%zu, ", position);
}

static void declare_called(writer *own)
{
    for (size_t position = 0; position < own->first[own->called]; position++) {
        declare_parameter(own, position);
    }
}

static void write_extras(writer *own, const char *type)
{
    for (size_t i = 0; i < cwi_recipe_extras(own->recipe); i++) {
        cwi_text_print(&own->text, "%s%sclweave_extra_%zu", i ? ", " : "", type, i);
    }
}

static void declare_stages(writer *own)
{
    cwi_text_add(&own->text,
                 "clweave_inline void clweave_stages(clweave_state_pointer clweave_state, ");
    declare_called(own);
    write_extras(own, "long ");
    cwi_text_add(&own->text, ")");
}

/* Other stages reach a stage's data through other pointers. Even in a function that is only called,
 * NVIDIA's compiler takes `restrict` as a promise about the whole kernel. */
static const char unrestricted[] = "#undef restrict\n#define restrict\n"
                                   "#undef __restrict\n#define __restrict\n"
                                   "#undef __restrict__\n#define __restrict__\n";

static void write_state(writer *own)
{
    cwi_text *text = &own->text;
    size_t count = own->recipe->held_count;
    bool has_doubles = false;
    for (size_t position = 0, stage = 0; position < own->first[own->recipe->stage_count];
         position++) {
        has_doubles |= parameter_at(own, position, &stage)->type == CW_F64;
    }
    cwi_text_add(text, has_doubles ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "");
    cwi_text_add(text, "#define clweave_inline __attribute__((__always_inline__))\n"
                       "typedef struct { int clweave_first;");
    for (size_t i = 0; i < count; i++) {
        cwi_phrase type = held_type(own, i, false);
        cwi_text_print(text,
                       " %s clweave_value_%zu; __global %s *clweave_at_%zu; int clweave_has_%zu, "
                       "clweave_wrote_%zu;",
                       type.text, i, type.text, i, i, i);
    }
    cwi_text_add(text, " } clweave_state_type;\n"
                       "typedef __private clweave_state_type *clweave_state_pointer;\n");
    for (size_t i = 0; i < count; i++) {
        cwi_phrase type = held_type(own, i, false);
        cwi_text_print(text,
                       "clweave_inline __private %s *clweave_touch_%zu(clweave_state_pointer "
                       "clweave_state, int clweave_reads, int clweave_writes, "
                       "const volatile __global void *clweave_unused) {\n",
                       type.text, i);
        if (!own->recipe->held[i].is_elided) {
            cwi_text_print(text,
                           "if (clweave_reads && !clweave_state->clweave_has_%zu) "
                           "clweave_state->clweave_value_%zu = *clweave_state->clweave_at_%zu;\n",
                           i, i, i);
        }
        cwi_text_print(text,
                       "clweave_state->clweave_has_%zu = 1; clweave_state->clweave_wrote_%zu |= "
                       "clweave_writes; return &clweave_state->clweave_value_%zu; }\n",
                       i, i, i);
    }
}

static void write_kernel_head(writer *own)
{
    const size_t *local = own->recipe->required_local;
    if (local[0]) {
        cwi_text_print(&own->text, "__attribute__((reqd_work_group_size(%zu, %zu, %zu))) ",
                       local[0], local[1], local[2]);
    }
    cwi_text_add(&own->text, "__kernel void " CWI_FUSED_NAME "(");
    declare_called(own);
}

static void write_kernel_start(writer *own)
{
    write_extras(own, "long ");
    cwi_text_add(&own->text, ") {\nclweave_state_type clweave_own = {0};\n"
                             "clweave_state_pointer clweave_state = &clweave_own;\n"
                             "clweave_stages(clweave_state, ");
    for (size_t position = 0; position < own->first[own->called]; position++) {
        cwi_text_print(&own->text, "clweave_%zu, ", position);
    }
    write_extras(own, "");
    cwi_text_add(&own->text, ");\n");
}

static bool is_copied(const writer *own, size_t stage)
{
    bool holds = false;
    for (size_t position = own->first[stage]; position < own->first[stage + 1]; position++) {
        holds |= own->recipe->passings[position].held != 0;
    }
    return holds || stage == own->called;
}

static void write_copy(writer *own, size_t stage, const cwi_cl_definition *definition)
{
    const cwi_kernel_facts *kernel = own->recipe->stages[stage].kernel;
    const cwi_passing *passings = &own->recipe->passings[own->first[stage]];
    cwi_text_add(&own->text, "\n");
    if (stage == own->called) {
        write_kernel_head(own);
    } else {
        cwi_text_print(
            &own->text,
            "clweave_inline void clweave_stage_%zu(clweave_state_pointer clweave_state, ", stage);
    }
    cwi_cl_copy_holding(&own->text, definition->parameters, definition->parameters_end, kernel,
                        passings, false);
    cwi_text_add(&own->text, stage == own->called ? ", " : ") {");
    if (stage == own->called) {
        write_kernel_start(own);
    }
    cwi_cl_copy_holding(&own->text, definition->body, definition->end, kernel, passings, true);
    cwi_text_add(&own->text, "\n");
}

/* The text of a program, with each copy after the definition that it is made from. */
static void write_program(writer *own, size_t section)
{
    const cwi_recipe *recipe = own->recipe;
    const char *copied = source_of(&recipe->stages[section])->text;
    cwi_cl_reader readers[CWI_MOST_STAGES];
    cwi_cl_definition next[CWI_MOST_STAGES];
    bool has_next[CWI_MOST_STAGES] = {false};
    for (size_t i = 0; i < recipe->stage_count; i++) {
        readers[i] = (cwi_cl_reader){.at = copied};
        has_next[i] = own->section[i] == section && is_copied(own, i) &&
                      cwi_cl_next_definition(&readers[i], recipe->stages[i].name, &next[i]);
    }
    for (;;) {
        size_t stage = SIZE_MAX;
        for (size_t i = 0; i < recipe->stage_count; i++) {
            stage = has_next[i] && (stage == SIZE_MAX || next[i].end < next[stage].end) ? i : stage;
        }
        if (stage == SIZE_MAX) {
            break;
        }
        cwi_text_add_bytes(&own->text, copied, (size_t)(next[stage].end - copied));
        copied = next[stage].end;
        write_copy(own, stage, &next[stage]);
        has_next[stage] =
            cwi_cl_next_definition(&readers[stage], recipe->stages[stage].name, &next[stage]);
    }
    cwi_text_add(&own->text, copied);
    cwi_text_add(&own->text, "\n\n#line 1 \"clweave\"\n");
}

static void write_pragmas(writer *own, const char *pragma, const cwi_cl_names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        cwi_text_print(&own->text, "#pragma %s(\"%.*s\")\n", pragma, (int)names->items[i].length,
                       names->items[i].at);
    }
}

/* A program, between directives that keep its names to itself. */
static void write_section(writer *own, size_t section)
{
    const cwi_stage *stage = &own->recipe->stages[section];
    const cwi_cl_source *source = source_of(stage);
    cwi_cl_names *declared = &own->declared[section];
    cwi_cl_names macros = {0};
    cwi_text options = {0};
    cwi_cl_split_options(source->options, &options, NULL);
    char *defines = cwi_text_finish(&options);
    own->text.failed |=
        !defines || !cwi_cl_list_macros(defines, &macros) ||
        !cwi_cl_list_macros(source->text, &macros) ||
        (own->has_several_programs &&
         !cwi_cl_list_declared(source->text, cwi_cl_kernel_program(stage->kernel->handle), &macros,
                               declared));
    write_pragmas(own, "push_macro", &macros);
    write_pragmas(own, "push_macro", declared);
    for (size_t i = 0; i < declared->count; i++) {
        int length = (int)declared->items[i].length;
        const char *name = declared->items[i].at;
        cwi_text_print(&own->text, "#undef %.*s\n#define %.*s clweave_%zu_%.*s\n", length, name,
                       length, name, section, length, name);
    }
    cwi_text_add(&own->text, defines ? defines : "");
    write_program(own, section);
    write_pragmas(own, "pop_macro", declared);
    write_pragmas(own, "pop_macro", &macros);
    cwi_text_add(&own->text,
                 strstr(source->text, "FP_CONTRACT") ? "#pragma OPENCL FP_CONTRACT DEFAULT\n" : "");
    free(macros.items);
    free(defines);
}

static void write_call(writer *own, size_t stage)
{
    const cwi_stage *called = &own->recipe->stages[stage];
    if (is_copied(own, stage)) {
        cwi_text_print(&own->text, "clweave_stage_%zu(clweave_state, ", stage);
    } else {
        write_name(own, stage, called->name);
        cwi_text_add(&own->text, "(");
    }
    for (size_t i = 0; i < called->kernel->parameter_count; i++) {
        cw_parameter_kind kind = called->kernel->parameters[i].kind;
        cwi_text_print(&own->text, "%s%sclweave_%zu", i ? ", " : "",
                       kind == CW_PARAMETER_GLOBAL     ? "(__global void *)"
                       : kind == CW_PARAMETER_CONSTANT ? "(__constant void *)"
                                                       : "",
                       own->first[stage] + i);
    }
    cwi_text_add(&own->text, ");\n");
}

/* Two stages that read one value would else share their products of it, too. The zero is added, as
 * two exclusive ors would cancel. */
static void write_disguises(writer *own, size_t stage)
{
    for (size_t position = own->first[stage]; position < own->first[stage + 1]; position++) {
        size_t held = own->recipe->passings[position].held;
        if (held-- > 0) {
            cwi_phrase bits = held_type(own, held, true);
            cwi_text_print(&own->text,
                           "clweave_state->clweave_value_%zu = as_%s((%s)(as_%s(clweave_state->"
                           "clweave_value_%zu) + (%s)((%.*s)clweave_extra_%d)));\n",
                           held, held_type(own, held, false).text, bits.text, bits.text, held,
                           bits.text, (int)strcspn(bits.text, "12468"), bits.text, CWI_EXTRA_ZERO);
        }
    }
}

/* A CPU's compiler vectorises only if it sees that the load and the store have one address. */
static void write_address(writer *own, size_t held)
{
    const cwi_recipe *recipe = own->recipe;
    size_t extra = CWI_FIRST_HELD_EXTRA + held * recipe->rank;
    cwi_text_print(&own->text,
                   "clweave_state->clweave_at_%zu = (__global %s *)(clweave_%zu + "
                   "(clweave_extra_%zu + (long)get_global_id(0) * %lldL",
                   held, held_type(own, held, false).text, recipe->held[held].parameter, extra,
                   (long long)recipe->held[held].stride);
    for (size_t axis = 1; axis < recipe->rank; axis++) {
        cwi_text_print(&own->text, " + (long)get_global_id(%zu) * clweave_extra_%zu", axis,
                       extra + axis);
    }
    cwi_text_add(&own->text, "));\n");
}

static void write_stages(writer *own)
{
    declare_stages(own);
    cwi_text_add(&own->text, " {\n");
    for (size_t held = 0; held < own->recipe->held_count; held++) {
        write_address(own, held);
    }
    for (size_t stage = 0; stage < own->called; stage++) {
        write_call(own, stage);
        write_disguises(own, stage);
    }
    for (size_t held = 0; held < own->recipe->held_count; held++) {
        if (!own->recipe->held[held].is_elided) {
            cwi_text_print(&own->text,
                           "if (clweave_state->clweave_wrote_%zu) *clweave_state->clweave_at_%zu = "
                           "clweave_state->clweave_value_%zu;\n",
                           held, held, held);
        }
    }
    cwi_text_add(&own->text, "}\n");
}

static void find_sections(writer *own)
{
    const cwi_recipe *recipe = own->recipe;
    for (size_t stage = 0; stage < recipe->stage_count; stage++) {
        own->first[stage + 1] = own->first[stage] + recipe->stages[stage].kernel->parameter_count;
        uint64_t fingerprint = source_of(&recipe->stages[stage])->fingerprint;
        while (source_of(&recipe->stages[own->section[stage]])->fingerprint != fingerprint) {
            own->section[stage]++;
        }
        own->has_several_programs |= own->section[stage] != 0;
    }
}

bool cwi_cl_write_fused(cwi_backend *backend, const cwi_recipe *recipe, cwi_fused_source *source)
{
    (void)backend;
    writer own = {.recipe = recipe, .called = recipe->stage_count - recipe->ends_in_groups};
    find_sections(&own);
    cwi_text_add(&own.text, unrestricted);
    write_state(&own);
    if (recipe->ends_in_groups) {
        declare_stages(&own);
        cwi_text_add(&own.text, ";\n");
    }
    for (size_t stage = 0; stage < recipe->stage_count; stage++) {
        if (own.section[stage] == stage) {
            write_section(&own, stage);
        }
    }
    write_stages(&own);
    if (!recipe->ends_in_groups) {
        write_kernel_head(&own);
        write_kernel_start(&own);
        cwi_text_add(&own.text, "}\n");
    }
    for (size_t stage = 0; stage < recipe->stage_count; stage++) {
        free(own.declared[stage].items);
    }
    cwi_text options = {0};
    cwi_cl_split_options(source_of(&recipe->stages[0])->options, NULL, &options);
    *source = (cwi_fused_source){cwi_text_finish(&own.text), cwi_text_finish(&options)};
    return source->text && source->options;
}
