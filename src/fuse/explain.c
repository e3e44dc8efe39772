/* Says what is fused, and why the rest is not: in a task's plan, and for a trace. */
#include "fuse/internal.h"

static cwi_unfused standing_of(const cwi_fuser *fuser, const cwi_planned *group)
{
    if (!group->fusion) {
        return fuser->mode == CWI_FUSE_PLANNED ? CWI_UNFUSED_OFF
               : atomic_load(&fuser->is_full)  ? CWI_UNFUSED_TOO_MANY
                                               : CWI_UNFUSED_UNPAID;
    }
    switch (atomic_load(&group->fusion->kernel.fusion)) {
    case CWI_FUSION_FAILED:
        return CWI_UNFUSED_FAILED;
    case CWI_FUSION_SLOWER:
        return CWI_UNFUSED_SLOWER;
    default:
        return CWI_FUSED;
    }
}

uint8_t *cwi_fuse_reasons(cwi_fuser *fuser, cw_graph *graph)
{
    size_t count = graph->body->tasks.count;
    uint8_t *reasons = cwi_alloc(count, sizeof *reasons);
    const cwi_fusing *fusing =
        reasons && fuser->mode != CWI_FUSE_OFF && count > 1 ? cwi_plan_fusion(fuser, graph) : NULL;
    for (size_t i = 0; reasons && i < count; i++) {
        reasons[i] = fusing                        ? fusing->verdicts.items[i].reason
                     : fuser->mode == CWI_FUSE_OFF ? CWI_UNFUSED_OFF
                                                   : CWI_UNFUSED_ALONE;
        if (fusing && reasons[i] == CWI_UNFUSED_ALONE && i + 1 < count) {
            reasons[i] = fusing->verdicts.items[i + 1].reason;
        }
    }
    for (size_t i = 0; fusing && i < fusing->groups.count; i++) {
        const cwi_planned *group = &fusing->groups.items[i];
        memset(reasons + group->first, (int)standing_of(fuser, group), group->count);
    }
    return reasons;
}

static const char *plain_reason(cwi_unfused reason)
{
    static const char *const texts[CWI_UNFUSED_COUNT] = {
        [CWI_UNFUSED_UNKNOWN] = "there was no memory to find out",
        [CWI_UNFUSED_OFF] = "fusion is switched off",
        [CWI_UNFUSED_RANGE] = "their ranges or offsets differ",
        [CWI_UNFUSED_LOCAL] = "they need different work-group sizes",
        [CWI_UNFUSED_SETTINGS] = "their devices, priorities or `split` differ",
        [CWI_UNFUSED_EDGE] = "an explicit edge, or a wait for many tasks, stands between them",
        [CWI_UNFUSED_BARRIER] = "that one has barriers or local memory, so it can only come last",
        [CWI_UNFUSED_RECORD] =
            "it has barriers or local memory, and a launch before it takes a struct by value",
        [CWI_UNFUSED_OPTIONS] =
            "their programs have other options than -D, pragmas or overloads that would clash",
        [CWI_UNFUSED_SPLIT] = "together they could not be split as they can apart",
        [CWI_UNFUSED_BESIDE] = "they are independent, and may gain more by running side by side",
        [CWI_UNFUSED_FULL] = "one kernel takes no more launches, parameters or private arrays",
        [CWI_UNFUSED_IDS] =
            "two of them compute floats from ids, which could then be rounded differently",
        [CWI_UNFUSED_FAILED] = "their fused kernel did not build, or the driver refused it",
        [CWI_UNFUSED_TOO_MANY] = "the runtime has built 64 fused kernels, which is its limit",
        [CWI_UNFUSED_SLOWER] = "their fused kernel measured slower",
    };
    return texts[reason] ? texts[reason] : "";
}

static char *explain_verdict(const cwi_fuser *fuser, const cwi_body *body, cwi_verdict verdict)
{
    if (verdict.reason == CWI_UNFUSED_SHARED) {
        return cwi_format("one of them writes \"%s\", and the source does not prove that each "
                          "work-item keeps to the same elements of it in both",
                          body->uses.items[verdict.subject].data->name);
    }
    if (verdict.reason != CWI_UNFUSED_UNREAD && verdict.reason != CWI_UNFUSED_KERNEL) {
        return cwi_strdup(plain_reason(verdict.reason));
    }
    const cwi_task *task = &body->tasks.items[verdict.subject];
    if (verdict.reason == CWI_UNFUSED_UNREAD) {
        return cwi_format("the source of \"%s\" was not read, and a declaration is no proof",
                          task->kernel->name);
    }
    return cwi_format("\"%s\" is never fused, as %s", task->kernel->name,
                      cwi_why_unfusable(task, cwi_traits_of(fuser->backend, task)));
}

static const cwi_planned *group_of(const cwi_fusing *fusing, uint32_t task)
{
    size_t low = 0;
    for (size_t high = fusing->groups.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (fusing->groups.items[middle].first <= task) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const cwi_planned *group = low ? &fusing->groups.items[low - 1] : NULL;
    return group && task < group->first + group->count ? group : NULL;
}

bool cwi_fuse_explain(cwi_fuser *fuser, cw_graph *graph, uint32_t task, cw_task_plan *plan)
{
    const cwi_task *record = &graph->body->tasks.items[task];
    bool has_pair = task && record->kind == CWI_TASK_KERNEL && record[-1].kind == CWI_TASK_KERNEL;
    plan->why_unfused =
        has_pair && fuser->mode == CWI_FUSE_OFF ? plain_reason(CWI_UNFUSED_OFF) : "";
    if (fuser->mode == CWI_FUSE_OFF || graph->body->tasks.count < 2) {
        return true;
    }
    cwi_fusing *fusing = cwi_plan_fusion(fuser, graph);
    if (!fusing) {
        return false;
    }
    const cwi_planned *group = group_of(fusing, task);
    cwi_unfused standing = group ? standing_of(fuser, group) : CWI_UNFUSED_UNKNOWN;
    cwi_verdict verdict = fusing->verdicts.items[task];
    if (standing == CWI_UNFUSED_FAILED || standing == CWI_UNFUSED_SLOWER ||
        standing == CWI_UNFUSED_TOO_MANY) {
        verdict.reason = verdict.reason == CWI_FUSED ? (uint8_t)standing : verdict.reason;
    } else if (group) {
        plan->first_fused = group->first + 1U;
        plan->fused_count = group->count;
    }
    free(fusing->explanation);
    plan->why_unfused = fusing->explanation = explain_verdict(fuser, graph->body, verdict);
    return fusing->explanation != NULL;
}
