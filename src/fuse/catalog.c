/* Keeps account of what each pattern has cost, and makes the record of one that has paid. */
#include "base/text.h"
#include "fuse/internal.h"

cwi_fusion *cwi_find_fusion(const cwi_fuser *fuser, uint64_t key)
{
    for (size_t i = 0; i < fuser->fusion_count; i++) {
        if (fuser->fusions[i]->kernel.key == key) {
            return fuser->fusions[i];
        }
    }
    return NULL;
}

bool cwi_credit_fusion(cwi_fuser *fuser, uint64_t key, double seconds)
{
    size_t at = key % CWI_ACCOUNTS;
    if (fuser->accounts[at].key != key) {
        fuser->accounts[at].key = key;
        fuser->accounts[at].seconds = 0;
    }
    fuser->accounts[at].seconds += seconds;
    return fuser->accounts[at].seconds >= fuser->price && fuser->fusion_count < CWI_MOST_FUSIONS;
}

/* Such as "scale + 3 x step + clamp". */
static char *name_of(const cwi_recipe *recipe)
{
    cwi_text text = {0};
    for (size_t first = 0, past = 0; first < recipe->stage_count; first = past) {
        const char *name = recipe->stages[first].name;
        while (past < recipe->stage_count && strcmp(recipe->stages[past].name, name) == 0) {
            past++;
        }
        cwi_text_add(&text, first ? " + " : "");
        if (past - first > 1) {
            cwi_text_print(&text, "%zu x ", past - first);
        }
        cwi_text_add(&text, name);
    }
    return cwi_text_finish(&text);
}

static void describe(cwi_fusion *fusion, const cwi_recipe *recipe)
{
    cwi_kernel_facts *facts = &fusion->facts;
    facts->devices = facts->sliceable = ~(cwi_device_set)0;
    facts->parameters = fusion->parameters;
    for (size_t i = 0; i < recipe->stage_count; i++) {
        const cwi_kernel_facts *stage = recipe->stages[i].kernel;
        facts->devices &= stage->devices;
        facts->sliceable &= stage->sliceable;
        for (size_t position = 0; position < stage->parameter_count; position++) {
            cw_parameter *parameter = &fusion->parameters[facts->parameter_count++];
            *parameter = stage->parameters[position];
            parameter->name = parameter->type_name = "";
        }
    }
    for (size_t i = 0; i < cwi_recipe_extras(recipe); i++) {
        fusion->parameters[facts->parameter_count++] = (cw_parameter){
            "", "", CW_PARAMETER_VALUE, CW_I64, .width = 1, .bytes = sizeof(int64_t)};
    }
}

cwi_fusion *cwi_add_fusion(cwi_fuser *fuser, const cwi_group *group, const cwi_group_recipe *made)
{
    cwi_backend *backend = fuser->backend;
    cwi_recipe recipe = made->recipe;
    size_t count = group->parameter_count + cwi_recipe_extras(&recipe);
    cwi_fusion *fusion = cwi_alloc(1, sizeof *fusion + count * sizeof(cw_parameter));
    if (!fusion) {
        return NULL;
    }
    fusion->kernel = (cw_kernel){.name = name_of(&recipe),
                                 .facts = &fusion->facts,
                                 .key = made->key,
                                 .fusion = CWI_FUSION_BUILDING,
                                 .is_on_trial = fuser->mode != CWI_FUSE_EAGERLY,
                                 .may_be_dropped = fuser->mode != CWI_FUSE_EAGERLY};
    fusion->group_items = (size_t)group->local[0] * group->local[1] * group->local[2];
    describe(fusion, &recipe);
    bool is_written = backend->functions->write_fused(backend, &recipe, &fusion->sources[0]);
    if (is_written && recipe.held_count) {
        memset(recipe.passings, 0, sizeof recipe.passings);
        is_written = backend->functions->write_fused(backend, &recipe, &fusion->sources[1]);
    }
    if (!fusion->kernel.name) {
        cwi_fusion_destroy(backend, fusion);
        return NULL;
    }
    if (!is_written) {
        fusion->kernel.fusion = CWI_FUSION_FAILED;
    }
    fuser->fusions[fuser->fusion_count++] = fusion;
    atomic_store(&fuser->is_full, fuser->fusion_count == CWI_MOST_FUSIONS);
    return fusion;
}

void cwi_fusion_destroy(cwi_backend *backend, cwi_fusion *fusion)
{
    if (fusion->built) {
        backend->functions->release_kernel(backend, fusion->built);
    }
    if (fusion->program) {
        backend->functions->release_program(backend, fusion->program);
    }
    for (size_t i = 0; i < 2; i++) {
        free(fusion->sources[i].text);
        free(fusion->sources[i].options);
    }
    free(fusion->kernel.name);
    free(fusion);
}
