/* Stands in front of the simulated backend's builds. The text of a fused program is the number of
 * its recipe. */
#include "fuse/simulated.h"

#include "runtime/runtime.h"

#include <stdlib.h>

static const char source[] =
    "#define W get_global_size(0)\n"
    "#define Y get_global_id(1)\n"
    "#define I (Y * W + get_global_id(0))\n"
    "kernel void count(global uint *out, uint value) { out[I] = I + value; }\n"
    "kernel void step(global const uint *in, global uint *out) { out[I] = 3 * in[I] + 1; }\n"
    "kernel void add(global const uint *other, global const uint *in, global uint *out) {\n"
    "    out[I] = other[I] + in[I];\n"
    "}\n"
    "kernel void blur(global const uint *in, global uint *out) {\n"
    "    out[I] = (Y > 0 ? in[I - W] : 0) + in[I] + (Y + 1 < get_global_size(1) ? in[I + W] : 0);\n"
    "}\n";

enum { MOST_RECIPES = 128, MOST_PARAMETERS = CWI_MOST_STAGE_PARAMETERS + 1 + 3 * CWI_MOST_HELD };

typedef struct fused_kernel {
    cwi_sim_kernel kernel;
    cwi_recipe recipe;
    rig_kernel stages[CWI_MOST_STAGES];
    cw_parameter parameters[MOST_PARAMETERS];
} fused_kernel;

static const rig *current;
static const cwi_backend_functions *plain;
static const char *listing;
static fused_kernel fused[MOST_RECIPES];
static size_t fused_count;
static uv_sem_t gate; /* open once it has been posted */

/* After a failed assertion, the end of the program would else wait for ever for a build. */
static void open_gate(void)
{
    uv_sem_post(&gate);
}

static void read_source(void)
{
    cwi_error error = {0};
    cwi_backend *real = cwi_opencl_open(&(cwi_opencl_options){.devices = "cpu"}, &error);
    assert_non_null(real);
    cwi_program_facts *program = real->functions->build(
        real, &(cwi_source){.text = source, .listing = CWI_LISTING_WANTED}, &error);
    assert_true(program && program->listing_count == 1);
    listing = cwi_strdup(program->listings[0]);
    real->functions->release_program(real, program);
    real->functions->close(real);
    assert_int_equal(uv_sem_init(&gate, 0), 0);
    after_all_tests = open_gate;
}

typedef struct fused_item {
    const cwi_launch *launch;
    const cwi_recipe *recipe;
    size_t first; /* the parameter of the stage at hand */
    uint32_t held[CWI_MOST_HELD];
} fused_item;

static uint32_t *fused_element(void *context, size_t position, size_t index)
{
    fused_item *item = context;
    size_t held = item->recipe->passings[item->first + position].held;
    return held && item->recipe->held[held - 1].is_elided
               ? &item->held[held - 1]
               : cwi_sim_element(&item->launch->args[item->first + position], index);
}

static void run_fused(const cwi_command *command, void *user)
{
    const rig *r = user;
    const cwi_launch *launch = &command->launch;
    const fused_kernel *own = launch->kernel;
    for (size_t y = launch->offset[1]; y < launch->offset[1] + launch->extent[1]; y++) {
        for (size_t x = launch->offset[0]; x < launch->offset[0] + launch->extent[0]; x++) {
            fused_item item = {launch, &own->recipe, 0, {0}};
            for (size_t i = 0; i < own->recipe.stage_count; i++) {
                rig_work_item(own->stages[i], launch->range, launch->args + item.first,
                              y * launch->range[0] + x, (rig_memory){fused_element, &item});
                item.first += r->described[own->stages[i]].parameter_count;
            }
        }
    }
}

static cwi_text_traits text_traits(cwi_backend *backend, const cwi_stage *stage)
{
    (void)backend;
    (void)stage;
    return (cwi_text_traits){.program = 1, .options = 1, .subscripted = UINT64_MAX};
}

static bool write_fused(cwi_backend *backend, const cwi_recipe *recipe, cwi_fused_source *written)
{
    (void)backend;
    assert_true(fused_count < MOST_RECIPES);
    fused_kernel *own = &fused[fused_count];
    size_t count = 0;
    for (size_t i = 0; i < recipe->stage_count; i++) {
        const cwi_sim_kernel *stage = recipe->stages[i].kernel->handle;
        own->stages[i] = (rig_kernel)(stage - current->described);
        for (size_t position = 0; position < stage->parameter_count; position++) {
            own->parameters[count++] = stage->parameters[position];
        }
    }
    for (size_t i = 0; i < cwi_recipe_extras(recipe); i++) {
        own->parameters[count++] = (cw_parameter){"", "", CW_PARAMETER_VALUE, CW_I64, .bytes = 8};
    }
    own->recipe = *recipe;
    own->kernel = (cwi_sim_kernel){CWI_FUSED_NAME, own->parameters, count,
                                   current->seconds_per_item, .body = run_fused};
    *written = (cwi_fused_source){.text = cwi_format("%zu", fused_count++)};
    return true;
}

static cwi_program_facts *build(cwi_backend *backend, const cwi_source *given, cwi_error *error)
{
    cwi_program_facts *program = plain->build(backend, given, error);
    if (*given->text) {
        uv_sem_wait(&gate);
        uv_sem_post(&gate);
        program->fingerprint = strtoul(given->text, NULL, 10);
    } else {
        program->listings = &listing;
        program->listing_count = 1;
    }
    return program;
}

static cwi_kernel_facts *open_kernel(cwi_backend *backend, cwi_program_facts *program,
                                     const char *name, cwi_error *error)
{
    if (program->listing_count) {
        return plain->open_kernel(backend, program, name, error);
    }
    cwi_kernel_facts *facts = plain->open_kernel(backend, program, "step", error);
    cwi_sim_kernel *kernel = &fused[program->fingerprint].kernel;
    facts->handle = kernel;
    facts->parameters = kernel->parameters;
    facts->parameter_count = kernel->parameter_count;
    return facts;
}

void simulate_fusion(rig *r)
{
    static cwi_backend_functions functions;
    if (!listing) {
        read_source();
    }
    while (uv_sem_trywait(&gate) == 0) {
    }
    current = r;
    fused_count = 0;
    plain = r->backend->functions;
    functions = *plain;
    functions.build = build;
    functions.open_kernel = open_kernel;
    functions.text_traits = text_traits;
    functions.write_fused = write_fused;
    r->backend->functions = &functions;
}

void finish_builds(const rig *r)
{
    open_gate();
    cwi_fuser_await(r->runtime->fuser);
}
