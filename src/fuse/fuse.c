/* Chooses, for each submission, the groups that run fused. */
#include "base/hash.h"
#include "fuse/internal.h"

/* No graph is looked at until fusing all that was submitted could have saved this much of a price.
 */
static const double WARM_SHARE = 1.0 / 8;

static bool is_warm(cwi_fuser *fuser, const cwi_body *body)
{
    if (!atomic_load(&fuser->is_warm)) {
        pthread_mutex_lock(&fuser->lock);
        fuser->submitted += (double)body->tasks.count * fuser->fastest->launch_seconds +
                            (double)body->accesses.count * (double)body->largest /
                                fuser->fastest->kernel_bytes_per_second;
        atomic_store(&fuser->is_warm, fuser->submitted >= WARM_SHARE * fuser->price);
        pthread_mutex_unlock(&fuser->lock);
    }
    return atomic_load(&fuser->is_warm);
}

/* The first groups of a loop get the fusion that its later ones pay for. */
static void find_fusions(cwi_fuser *fuser, cw_graph *graph, cwi_fusing *fusing)
{
    cwi_planned *groups = fusing->groups.items;
    pthread_mutex_lock(&fuser->lock);
    size_t known = fuser->fusion_count;
    for (cwi_planned *at = groups; at < groups + fusing->groups.count; at++) {
        at->fusion = at->fusion ? at->fusion : cwi_find_fusion(fuser, at->key);
        if (!at->fusion && cwi_credit_fusion(fuser, at->key, at->saving)) {
            at->fusion = cwi_order_fusion(fuser, graph, at);
        }
    }
    for (size_t i = 0; known < fuser->fusion_count && i < fusing->groups.count; i++) {
        groups[i].fusion =
            groups[i].fusion ? groups[i].fusion : cwi_find_fusion(fuser, groups[i].key);
    }
    cwi_start_builds(fuser);
    pthread_mutex_unlock(&fuser->lock);
}

/* Returns the version of the body that this makes, or 0 if no group is used. */
static uint64_t choose_groups(const cw_graph *graph, cwi_fusing *fusing)
{
    uint64_t version = cwi_hash_word(fusing->basis, graph->edits);
    bool is_any_used = false;
    for (size_t i = 0; i < fusing->groups.count; i++) {
        cwi_planned *group = &fusing->groups.items[i];
        cwi_fusion_state state =
            group->fusion ? atomic_load(&group->fusion->kernel.fusion) : CWI_FUSION_FAILED;
        group->is_used = state == CWI_FUSION_BUILDING || state == CWI_FUSION_READY;
        /* Without its temporaries, a run could not go back to the members. */
        group->may_elide = state == CWI_FUSION_READY && group->fusion->holds &&
                           !atomic_load(&group->fusion->kernel.is_on_trial);
        version = cwi_hash_word(version, (uint64_t)group->is_used + group->may_elide);
        is_any_used |= group->is_used;
    }
    return is_any_used ? version | 1 : 0;
}

static bool are_built(const cwi_fusing *fusing)
{
    bool are = true;
    for (size_t i = 0; are && i < fusing->groups.count; i++) {
        const cwi_fusion *fusion = fusing->groups.items[i].fusion;
        are = !fusion || atomic_load(&fusion->kernel.fusion) != CWI_FUSION_BUILDING;
    }
    return are;
}

static void drop_body(cwi_fusing *fusing)
{
    cwi_body_release(fusing->body);
    fusing->body = NULL;
}

cwi_body *cwi_fuse(cwi_fuser *fuser, cw_graph *graph)
{
    if (fuser->mode <= CWI_FUSE_PLANNED || graph->body->tasks.count < 2 ||
        !is_warm(fuser, graph->body)) {
        return NULL;
    }
    /* An earlier body of the graph would count as another holder of its data. */
    if (graph->fusing && graph->fusing->body && graph->fusing->body->origin != graph->body) {
        drop_body(graph->fusing);
    }
    cwi_fusing *fusing = cwi_plan_fusion(fuser, graph);
    if (!fusing) {
        return NULL;
    }
    bool is_eager = fuser->mode == CWI_FUSE_EAGERLY;
    if (fusing->groups.count) {
        find_fusions(fuser, graph, fusing);
    }
    if (is_eager && !are_built(fusing)) {
        double start = cw_runtime_seconds(graph->object.runtime);
        cwi_fuser_await(fuser);
        cw_trace_span(graph->object.runtime, "build", "fused kernels", start);
    }
    uint64_t version = choose_groups(graph, fusing);
    if (!fusing->body || version != fusing->version) {
        drop_body(fusing);
        fusing->body = version ? cwi_rewrite(fusing, graph->body, is_eager) : NULL;
        fusing->version = version;
    }
    return fusing->body;
}
