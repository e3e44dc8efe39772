/* Cuts a graph into groups, each as long as it can be. */
#include "base/hash.h"
#include "fuse/internal.h"

enum { LONGEST_PASS = 6 }; /* in tasks, of those that are recognised */

static cwi_group *create_group(const cwi_fuser *fuser, cw_graph *graph)
{
    cwi_group *group = cwi_realloc(NULL, 1, sizeof *group);
    if (group) {
        group->graph = graph;
        group->backend = fuser->backend;
        group->next.index = CWI_NONE;
    }
    return group;
}

/* Returns what ended it. */
static cwi_verdict grow(cwi_group *group, uint32_t first, size_t most)
{
    cwi_verdict verdict = {CWI_FUSED, 0};
    cwi_group_begin(group, first);
    while (verdict.reason == CWI_FUSED && group->count < most) {
        verdict = cwi_group_extend(group);
    }
    return verdict;
}

/* A long loop is cut between its passes, so that all of its groups are one pattern. */
static uint32_t whole_passes(const cwi_group *group)
{
    const cwi_task *tasks = &group->graph->body->tasks.items[group->first];
    for (uint32_t period = 1; period <= group->count; period++) {
        uint32_t at = period;
        while (at <= group->count && tasks[at].kernel->key == tasks[at - period].kernel->key) {
            at++;
        }
        if (at > group->count) {
            return group->count / period * period;
        }
    }
    return group->count;
}

static bool are_alike(const cwi_body *body, const cwi_task *a, const cwi_task *b)
{
    bool are =
        a->kernel == b->kernel && a->values == b->values && a->access_count == b->access_count;
    for (size_t i = 0; are && i < a->access_count; i++) {
        const cwi_access *own = &body->accesses.items[a->first_access + i];
        const cwi_access *other = &body->accesses.items[b->first_access + i];
        are = own->use == other->use && own->pattern == other->pattern && own->pattern != CWI_NONE;
    }
    return are;
}

/* The steps of a stencil never fuse, and should not be slower for having been looked at. So a pair
 * gets the refusal of the same pair a pass earlier, if there is one. */
static const cwi_verdict *earlier_refusal(const cwi_fusing *fusing, const cwi_body *body,
                                          uint32_t first)
{
    const cwi_verdict *verdicts = fusing->verdicts.items;
    const cwi_task *tasks = body->tasks.items;
    for (uint32_t back = 1; back <= CWI_MIN(first, LONGEST_PASS) && first + 1 < body->tasks.count;
         back++) {
        uint32_t at = first - back;
        if (verdicts[at + 1].reason == CWI_UNFUSED_SHARED && verdicts[at].reason != CWI_FUSED &&
            are_alike(body, &tasks[at], &tasks[first]) &&
            are_alike(body, &tasks[at + 1], &tasks[first + 1])) {
            return &verdicts[at + 1];
        }
    }
    return NULL;
}

static bool add_group(const cwi_fuser *fuser, cwi_fusing *fusing, const cwi_group *group)
{
    cwi_group_recipe made;
    cwi_group_recipe_of(group, &made);
    cwi_planned planned = {
        .first = group->first,
        .count = group->count,
        .key = made.key,
        .saving = (group->count - 1) * fuser->fastest->launch_seconds +
                  group->saved_bytes / fuser->fastest->kernel_bytes_per_second,
        .local = {group->local[0], group->local[1], group->local[2]},
        .first_extra = (uint32_t)fusing->extras.count,
        .extra_count = (uint32_t)cwi_recipe_extras(&made.recipe),
        .first_elided = (uint32_t)fusing->elided_uses.count,
        .split_axes = group->split_axes,
    };
    bool has_memory = true;
    for (size_t i = 0; i < planned.extra_count; i++) {
        has_memory &= CWI_PUSH(fusing->extras, made.extras[i]);
    }
    for (size_t i = 0; i < made.recipe.held_count; i++) {
        planned.elided_count += made.recipe.held[i].is_elided;
        has_memory &=
            !made.recipe.held[i].is_elided || CWI_PUSH(fusing->elided_uses, made.held_uses[i]);
    }
    return has_memory && CWI_PUSH(fusing->groups, planned);
}

static bool find_groups(const cwi_fuser *fuser, cwi_fusing *fusing, cwi_group *group)
{
    size_t count = group->graph->body->tasks.count;
    fusing->groups.count = fusing->extras.count = fusing->elided_uses.count = 0;
    fusing->verdicts.count = 0;
    if (!CWI_RESERVE(fusing->verdicts, count)) {
        return false;
    }
    cwi_verdict verdict = {CWI_UNFUSED_ALONE, 0};
    for (uint32_t first = 0; first < count; first += group->count) {
        fusing->verdicts.items[first] = verdict;
        const cwi_verdict *known = earlier_refusal(fusing, group->graph->body, first);
        verdict = grow(group, first, known ? 1 : count - first);
        verdict = known ? *known : verdict;
        if (verdict.reason == CWI_UNFUSED_FULL && whole_passes(group) < group->count) {
            grow(group, first, whole_passes(group));
        }
        for (uint32_t i = 1; i < group->count; i++) {
            fusing->verdicts.items[first + i] = (cwi_verdict){CWI_FUSED, 0};
        }
        if (group->count > 1 && !add_group(fuser, fusing, group)) {
            return false;
        }
    }
    fusing->verdicts.count = count;
    return true;
}

cwi_fusing *cwi_plan_fusion(cwi_fuser *fuser, cw_graph *graph)
{
    if (!graph->fusing && !(graph->fusing = cwi_alloc(1, sizeof *graph->fusing))) {
        return NULL;
    }
    cwi_fusing *fusing = graph->fusing;
    uint64_t basis = cwi_hash_word(CWI_HASH_START, graph->shape);
    for (size_t i = 0; i < graph->body->uses.count; i++) {
        basis = cwi_hash_word(basis, cwi_is_unseen(&graph->body->uses.items[i])) | 1;
    }
    if (fusing->basis != basis) {
        cwi_group *group = create_group(fuser, graph);
        fusing->basis = group && find_groups(fuser, fusing, group) ? basis : 0;
        free(group);
    }
    return fusing->basis == basis ? fusing : NULL;
}

cwi_fusion *cwi_order_fusion(cwi_fuser *fuser, cw_graph *graph, const cwi_planned *planned)
{
    cwi_group *group = create_group(fuser, graph);
    cwi_fusion *fusion = NULL;
    if (group && grow(group, planned->first, planned->count).reason == CWI_FUSED) {
        cwi_group_recipe made;
        cwi_group_recipe_of(group, &made);
        /* Another thread may have released some data meanwhile. */
        fusion = made.key == planned->key ? cwi_add_fusion(fuser, group, &made) : NULL;
    }
    free(group);
    return fusion;
}

void cwi_fuse_forget(cw_graph *graph)
{
    cwi_fusing *fusing = graph->fusing;
    if (fusing) {
        cwi_body_release(fusing->body);
        free(fusing->groups.items);
        free(fusing->extras.items);
        free(fusing->elided_uses.items);
        free(fusing->verdicts.items);
        free(fusing->explanation);
        free(fusing);
        graph->fusing = NULL;
    }
}
