/* Takes fused launches apart again, for totals by each task's own name and kernel. */
#include "trace/analysis/analysis.h"

#include <stdlib.h>

const char *cwi_unfused_label(cwi_unfused reason)
{
    static const char *const labels[CWI_UNFUSED_COUNT] = {
        [CWI_UNFUSED_UNKNOWN] = "the trace does not say why",
        [CWI_FUSED] = "it is fused",
        [CWI_UNFUSED_OFF] = "fusion was off",
        [CWI_UNFUSED_ALONE] = "no other launch is next to it in its graph",
        [CWI_UNFUSED_UNREAD] = "its source or its neighbour's was not read",
        [CWI_UNFUSED_KERNEL] = "it or its neighbour is of a kind that is never fused",
        [CWI_UNFUSED_RANGE] = "its neighbour has another range or offset",
        [CWI_UNFUSED_LOCAL] = "its neighbour needs another work-group size",
        [CWI_UNFUSED_SETTINGS] = "its neighbour has other devices, priority or `split`",
        [CWI_UNFUSED_EDGE] = "an explicit edge, or a wait for many tasks, stands in the way",
        [CWI_UNFUSED_BARRIER] = "a launch with barriers or local memory can only come last",
        [CWI_UNFUSED_RECORD] = "a launch with barriers cannot follow one that takes a struct",
        [CWI_UNFUSED_OPTIONS] = "its neighbour's program has other options or pragmas",
        [CWI_UNFUSED_SHARED] = "a work-item may touch what another writes in the launch beside it",
        [CWI_UNFUSED_SPLIT] = "together with its neighbour it could not be split",
        [CWI_UNFUSED_BESIDE] = "it can run side by side with its neighbour",
        [CWI_UNFUSED_FULL] = "one kernel takes no more launches, parameters or arrays",
        [CWI_UNFUSED_IDS] =
            "it and its neighbour both compute floats from ids, which could round differently",
        [CWI_UNFUSED_UNPAID] = "fusing would not yet have repaid a build",
        [CWI_UNFUSED_BUILDING] = "its fused kernel was still being built",
        [CWI_UNFUSED_FAILED] = "its fused kernel did not build",
        [CWI_UNFUSED_SLOWER] = "its fused kernel measured slower",
        [CWI_UNFUSED_UNFIT] = "fused, the graph's tasks would not fit the devices' memory",
        [CWI_UNFUSED_TOO_MANY] = "the runtime had built its 64 fused kernels",
    };
    return labels[reason];
}

/* The shares of all the members add up to the whole. */
static uint64_t share_of(uint64_t whole, size_t member, size_t count)
{
    return whole / count + (member < whole % count);
}

static void add_share(cwi_launch_row *own, const cwi_launch_row *row, size_t member, size_t count)
{
    uint64_t least = row->least / count;
    uint64_t most = share_of(row->most, 0, count);
    if (own->launches == 0 || most > own->most) {
        own->longest = row->longest;
        own->most = most;
    }
    own->least = own->launches == 0 ? least : CWI_MIN(own->least, least);
    own->launches += row->launches;
    own->fused_launches += row->fused_tasks ? row->launches : 0;
    own->total += share_of(row->total, member, count);
    own->predicted += share_of(row->predicted, member, count);
    own->critical += share_of(row->critical, member, count);
    own->touched_bytes += share_of(row->touched_bytes, member, count);
    own->tasks += row->tasks;
    own->split += row->split;
    own->sliced += row->sliced;
    for (cwi_unsplit reason = 0; reason < CWI_UNSPLIT_COUNT; reason++) {
        own->unsplit[reason] += row->unsplit[reason];
    }
    for (cwi_unfused reason = 0; reason < CWI_UNFUSED_COUNT; reason++) {
        own->unfused[reason] += row->unfused[reason];
    }
}

static bool take_apart(const cwi_timeline *timeline, cwi_analysis *analysis, bool by_task)
{
    cwi_launch_rows *rows = by_task ? &analysis->own_tasks : &analysis->own_kernels;
    cwi_index index = {0};
    bool enough = true;
    for (size_t i = 0; enough && i < analysis->tasks.count; i++) {
        const cwi_launch_row *row = &analysis->tasks.items[i];
        cwi_members members = cwi_members_of(timeline, row);
        for (size_t member = 0; enough && member < members.count; member++) {
            const cwi_word key[] = {(by_task ? members.tasks : members.kernels)[member],
                                    members.kernels[member]};
            size_t own = 0;
            enough = cwi_index_find(&index, key, sizeof key, &own) &&
                     (own < rows->count ||
                      CWI_PUSH(*rows, (cwi_launch_row){.name = key[0], .kernel = key[1]}));
            if (enough) {
                add_share(&rows->items[own], row, member, members.count);
            }
        }
    }
    cwi_index_free(&index);
    CWI_SORT(*rows, cwi_compare_launch_rows);
    return enough;
}

cwi_members cwi_members_of(const cwi_timeline *timeline, const cwi_launch_row *row)
{
    if (!row->fused_tasks) {
        return (cwi_members){&row->name, &row->kernel, 1};
    }
    return (cwi_members){timeline->lists.items + row->fused_tasks,
                         timeline->lists.items + row->fused_kernels,
                         cwi_list_length(timeline, row->fused_tasks)};
}

bool cwi_total_members(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    return take_apart(timeline, analysis, false) && take_apart(timeline, analysis, true);
}
