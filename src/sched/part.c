/* Plans a part: has its memory reserved and its transfers made, and commits its command. */
#include "sched/sched.h"

cwi_part *cwi_part_create(cwi_core *core, cw_run *run, uint32_t task, unsigned lane, cw_box items)
{
    cwi_part *part = core->spare_parts;
    if (part) {
        core->spare_parts = part->next_spare;
    } else if (!(part = cwi_alloc(1, sizeof *part))) {
        cwi_stream_got(&core->mem.stream, false);
        return NULL;
    }
    *part = (cwi_part){.run = run, .task = task, .lane = lane, .items = items, .count = 1};
    run->parts++;
    return part;
}

void cwi_part_destroy(cwi_core *core, cwi_part *part)
{
    if (part->reduction) {
        cwi_reduction_release(core, part->reduction);
    }
    if (--part->run->parts == 0 && part->run->stopped) {
        cwi_run_stir(core, part->run);
    }
    part->next_spare = core->spare_parts;
    core->spare_parts = part;
}

cwi_work cwi_part_work(const cwi_part *part)
{
    cw_run *run = part->run;
    return (cwi_work){
        .body = run->body,
        .task = cwi_run_task(run, part->task),
        .items = part->items,
        .lane = part->lane,
        .owner = &run->owner,
        .privates = part->reduction ? cwi_reduction_privates(part) : NULL,
        .roomy = part->lane == CWI_HOST || (run->roomy & cwi_device_bit(part->lane)),
        .inspects = part->kind == CWI_INSPECTION,
        .margin = run->margin,
    };
}

const cwi_task *cwi_part_inspected(const cwi_part *part, const cwi_body **body, unsigned *device)
{
    *body = part->run->body;
    *device = part->inspected_on;
    return cwi_run_task(part->run, part->task);
}

void cwi_part_lacks(cwi_core *core, cwi_part *part, const cwi_access *access)
{
    const cwi_body *body = part->run->body;
    const cw_data *data = cwi_access_data(body, access);
    cwi_error error = {0};
    if (cwi_check_input(core, body, access, &access->box, &error) == CW_OK) {
        /* So it is the private copy that has gone. */
        cwi_fail(
            &error,
            core->alive == cwi_first_devices(core->device_count) ? CW_ERROR_NO_MEMORY
                                                                 : CW_ERROR_DEVICE_LOST,
            "%s: a part of the reduction into \"%s\" was lost",
            cwi_argument_phrase(body, cwi_run_task(part->run, part->task), access->position).text,
            data->name);
    }
    cwi_run_stop(core, part->run, error, part->task + 1);
}

static void predict_call(cwi_core *core, cwi_part *part, const cwi_work *work, cwi_node *node)
{
    const cw_device *device = cwi_lane_model(core, part->lane);
    part->cost = cwi_task_cost(core, work->body, work->task);
    cwi_estimate estimate =
        cwi_cost_estimate(part->cost, device, cwi_task_size(work->body, work->task, &part->items));
    part->guessed = !estimate.timing;
    part->unknown = estimate.evidence == 0;
    node->command.predicted_seconds = estimate.seconds;
    node->command.timed |= cwi_estimate_wants_sample(&estimate);
    node->spread = (uint8_t)cwi_spread(device, work->task, &part->items, estimate.seconds);
}

static void note(cwi_core *core, const cwi_part *part, cwi_node *node)
{
    cwi_trace_command *record = cwi_note_of(node);
    const cwi_task *task = cwi_run_task(part->run, part->task);
    if (task->kind <= CWI_TASK_LIBRARY && part->kind == CWI_OWN_WORK) {
        record->kernel = task->kernel ? task->kernel->name : NULL;
        record->reason = part->reason;
        record->part = part->index;
        record->part_count = part->count;
        record->box = part->items;
    }
    uint64_t awaited = part->run->awaited ? part->run->awaited[part->task] : 0;
    if (awaited) {
        cwi_stream_got(&core->mem.stream, CWI_PUSH(node->note->after, awaited));
    }
}

void cwi_part_commit(cwi_core *core, cwi_part *part, cwi_node *node)
{
    node->part = part;
    part->predicted = node->command.predicted_seconds;
    part->seconds = CWI_MAX(part->predicted / node->spread, core->mem.link_seconds);
    if (part->lane != CWI_HOST || node->command.kind == CWI_CALL) {
        part->load = (size_t)CWI_MAX_COMPUTE_QUEUES / node->spread;
    }
    if (node->traced) {
        note(core, part, node);
    }
    cwi_lane_planned(core, part);
    if (node->command.kind == CWI_BARRIER) {
        cwi_lane_issued(core, part);
    }
    cwi_node_commit(&core->mem.stream, node);
}

/* Results that are known to go to the host start on their way while later launches run. */
static void write_back(cwi_core *core, const cwi_part *part, const cwi_work *work)
{
    const cwi_access *accesses = cwi_task_accesses(work->body, work->task);
    for (size_t i = 0; i < work->task->access_count; i++) {
        const cwi_access *access = &accesses[i];
        bool is_due = access->is_final ? !cwi_claim_is_superseded(&part->run->claims[access->use])
                                       : part->writes_back && access->mode != CW_READ;
        cw_box boxes[CWI_MAX_BOXES];
        if (is_due && !(work->task->reduces && cwi_mode_reduces(access->mode)) &&
            cwi_work_boxes(work, access, boxes)) {
            const cwi_purpose purpose = {work->owner, work->body, work->task, !access->is_final};
            cwi_fetch_home(&core->mem, &purpose, cwi_access_data(work->body, access)->state, boxes);
        }
    }
}

static bool reserve(cwi_core *core, cwi_part *part, cwi_work *work)
{
    if (part->lane != CWI_HOST && (!work->roomy || part->most_bytes)) {
        cwi_part_carve(core, part);
        work->items = part->items;
    }
    cwi_reservation reservation = cwi_reserve(&core->mem, work);
    if (reservation == CWI_REFUSED) {
        cwi_part_reroute(core, part);
    } else if (reservation == CWI_ALLOCATING) {
        cwi_lane_review(core, part->lane);
    } else if (part->lane != CWI_HOST) {
        cwi_lane_remove_pending(core, part);
    }
    return reservation == CWI_RESERVED;
}

void cwi_part_plan(cwi_core *core, cwi_part *part)
{
    cwi_work work = cwi_part_work(part);
    core->mem.link_seconds = 0;
    if (!reserve(core, part, &work)) {
        return;
    }
    const cwi_access *missing = NULL;
    cwi_node *node = cwi_plan(&core->mem, &work, &missing);
    if (!node) {
        if (missing) {
            cwi_part_lacks(core, part, missing);
        }
        cwi_part_destroy(core, part);
        return;
    }
    if (part->kind == CWI_INSPECTION) {
        node->command.launch.function = core->inspect;
        node->command.launch.user = part;
    } else if (work.task->kind <= CWI_TASK_HOST) {
        predict_call(core, part, &work, node);
    }
    cwi_part_commit(core, part, node);
    if (part->lane != CWI_HOST) {
        write_back(core, part, &work);
    }
    if (part->reduction) {
        cwi_reduction_part_planned(core, part);
    }
}
