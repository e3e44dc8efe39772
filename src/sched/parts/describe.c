/* What a trace is told of a part: its launch, the data that it touches, and why it is whole or
 * unfused. */
#include "graph/splittable.h"
#include "sched/parts/internal.h"

static size_t touched_elements(const cwi_body *body, const cwi_access *access, const cw_box *items)
{
    cw_box boxes[CWI_MAX_BOXES];
    size_t elements = 0;
    for (size_t i = cwi_access_boxes(body, access, items, boxes); i-- > 0;) {
        elements += cwi_box_volume(&boxes[i]);
    }
    return elements;
}

/* Each data is named once, and its regions together count for no more than all of it. An empty
 * access, such as that to a temporary which fusion left out, neither reads nor writes. */
static void describe_uses(cwi_stream *stream, const cwi_part *part, cwi_node_trace *trace)
{
    const cwi_body *body = NULL;
    const cwi_task *task = cwi_part_task(part, &body);
    const cwi_access *accesses = cwi_task_accesses(body, task);
    for (size_t i = 0; i < task->access_count; i++) {
        bool is_first = true;
        for (size_t j = i; is_first && j-- > 0;) {
            is_first = accesses[j].use != accesses[i].use;
        }
        const cw_data *data = cwi_access_data(body, &accesses[i]);
        cwi_trace_use use = {.data = data->name};
        size_t elements = 0;
        for (size_t j = i; is_first && j < task->access_count; j++) {
            if (accesses[j].use == accesses[i].use && cwi_box_volume(&accesses[j].box)) {
                use.reads |= accesses[j].mode != CW_WRITE;
                use.writes |= accesses[j].mode != CW_READ;
                elements += touched_elements(body, &accesses[j], &part->items);
            }
        }
        if (is_first && cwi_stream_got(stream, CWI_PUSH(trace->uses, use))) {
            trace->record.touched_bytes += CWI_MIN(elements * data->element_bytes, data->bytes);
        }
    }
}

/* What the task itself rules out goes before what placement made of it. */
static void describe_unsplit(const cwi_part *part, cwi_trace_command *record)
{
    static const cwi_unsplit reasons[] = {
        [CWI_DOES_NOT_FOLLOW] = CWI_UNSPLIT_REGION,   [CWI_CROSSES_PARTS] = CWI_UNSPLIT_OVERLAP,
        [CWI_REDUCES_SHARED] = CWI_UNSPLIT_REDUCTION, [CWI_REDUCES_RETYPED] = CWI_UNSPLIT_REDUCTION,
        [CWI_SUMS_FLOATS] = CWI_UNSPLIT_FLOAT_SUM,    [CWI_KERNEL_IS_WHOLE] = CWI_UNSPLIT_KERNEL,
    };
    const cwi_body *body = part->run->body;
    const cwi_task *task = cwi_run_task(part->run, part->task);
    record->unsplit = part->run->unsplit[part->task];
    if (record->unsplit == CWI_UNSPLIT_ONE_DEVICE || record->unsplit == CWI_UNSPLIT_PINNED) {
        return;
    }
    if (!task->kernel) {
        record->unsplit = CWI_UNSPLIT_LIBRARY;
    } else if (task->split == CW_SPLIT_OFF) {
        record->unsplit = CWI_UNSPLIT_OFF;
    } else if (!task->split_axes) {
        cwi_hindrance hindrance = cwi_find_hindrance(body, task);
        record->unsplit = reasons[hindrance.kind];
        record->data = hindrance.writer ? cwi_access_data(body, hindrance.writer)->name : NULL;
    }
}

static cwi_unfused why_unfused(const cwi_part *part, const cwi_task *task)
{
    if (part->member) {
        cwi_fusion_state state = atomic_load(&task->kernel->fusion);
        return state == CWI_FUSION_FAILED   ? CWI_UNFUSED_FAILED
               : state == CWI_FUSION_SLOWER ? CWI_UNFUSED_SLOWER
                                            : CWI_UNFUSED_BUILDING;
    }
    const uint8_t *reasons = part->run->unfused;
    cwi_unfused reason =
        reasons ? reasons[cwi_task_number(part->run->body, task) - 1] : CWI_UNFUSED_UNKNOWN;
    return reason == CWI_FUSED ? CWI_UNFUSED_UNFIT : reason;
}

static void describe_fusion(cwi_stream *stream, const cwi_part *part, cwi_node_trace *trace)
{
    const cwi_body *body = part->run->body;
    const cwi_task *task = cwi_run_task(part->run, part->task);
    size_t count = part->member ? 1 : cwi_member_count(body, task);
    trace->record.unfused = count > 1 ? CWI_FUSED : why_unfused(part, task);
    for (size_t i = 0; count > 1 && i < count; i++) {
        const cwi_task *own = cwi_first_member(body, task) + i;
        cwi_trace_member member = {cwi_task_name(body->origin, own), own->kernel->name};
        cwi_stream_got(stream, CWI_PUSH(trace->members, member));
    }
}

void cwi_part_describe(cwi_parts *parts, const cwi_part *part, cwi_node *node)
{
    cwi_trace_command *record = cwi_record_of(node);
    const cwi_task *task = cwi_part_task(part, &(const cwi_body *){NULL});
    bool is_tiled = cwi_part_is_tiled(part) || part->is_tiled;
    bool launches = cwi_task_needs_device(task) && part->kind == CWI_OWN_WORK;
    if (launches) {
        record->kernel = task->kernel ? task->kernel->name : NULL;
        record->reason = part->reason;
        record->part = is_tiled ? 0 : part->index;
        record->part_count = is_tiled ? 1 : part->count;
        record->box = part->items;
    }
    if (launches && task->kernel) {
        describe_fusion(parts->stream, part, node->trace);
    } else if (launches) {
        record->unfused = CWI_UNFUSED_KERNEL;
    }
    if (launches && is_tiled) {
        record->unsplit = CWI_UNSPLIT_TILED;
    } else if (launches && part->count == 1 && part->run->unsplit) {
        describe_unsplit(part, record);
    }
    if (launches || task->kind == CWI_TASK_HOST) {
        describe_uses(parts->stream, part, node->trace);
    }
    uint64_t awaited = part->run->awaited ? part->run->awaited[part->task] : 0;
    if (awaited) {
        cwi_stream_got(parts->stream, CWI_PUSH(node->trace->after, awaited));
    }
}
