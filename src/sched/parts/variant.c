/* Asks the backend about the variant of a program that a part needs, and waits for its build. */
#include "sched/parts/internal.h"

static cwi_variant_status ask_for(const cw_run *run, cwi_work work, cwi_backend *backend,
                                  cwi_variant_request request)
{
    if (!backend->functions->variant) {
        return (cwi_variant_status){CWI_VARIANT_READY, 0};
    }
    cwi_launch part = {0};
    cwi_describe_launch(&work, &part);
    bool sliced = work.task->kernel->facts->sliceable & ~run->roomy & cwi_device_bit(work.lane);
    return backend->functions->variant(backend, work.lane, &part, sliced, request);
}

/* A fused task that can go member by member needs only their variants. */
static cwi_variant_status ask(const cw_run *run, uint32_t task, unsigned device,
                              const cw_box *items, cwi_backend *backend,
                              cwi_variant_request request)
{
    const cwi_task *record = cwi_run_task(run, task);
    size_t count = record->must_fuse ? 1 : cwi_member_count(run->body, record);
    cwi_work work = {.body = count > 1 ? run->body->origin : run->body,
                     .task = count > 1 ? cwi_first_member(run->body, record) : record,
                     .items = *items,
                     .lane = device};
    cwi_variant_status worst = {CWI_VARIANT_READY, 0};
    for (size_t i = 0; i < count; i++, work.task++) {
        cwi_variant_status status = ask_for(run, work, backend, request);
        worst.state = CWI_MAX(worst.state, status.state);
        worst.seconds = CWI_MAX(worst.seconds, status.seconds);
    }
    return worst;
}

cwi_variant_status cwi_own_variant(const cwi_parts *parts, const cw_run *run, const cwi_task *task,
                                   unsigned device, const cw_box *items,
                                   cwi_variant_request request)
{
    cwi_work work = {.body = run->body, .task = task, .items = *items, .lane = device};
    return ask_for(run, work, parts->stream->backend, request);
}

cwi_variant_status cwi_part_variant(const cwi_parts *parts, const cw_run *run, uint32_t task,
                                    unsigned device, const cw_box *items,
                                    cwi_variant_request request)
{
    return ask(run, task, device, items, parts->stream->backend, request);
}

/* On a worker. It reads nothing that changes while the run is pending. */
static int await_build(cw_call *call, void *user)
{
    (void)call;
    const cwi_part *part = user;
    ask(part->run, part->task, part->inspected_on, &part->items, part->backend, CWI_VARIANT_AWAIT);
    return 0;
}

void cwi_await_variant(cwi_parts *parts, cw_run *run, uint32_t task, unsigned device,
                       const cw_box *items)
{
    cwi_node *node = cwi_part_create_wait(parts, run, task, *items);
    if (node) {
        cwi_part *part = node->listener;
        part->inspected_on = device;
        part->backend = parts->stream->backend;
        node->command.launch = (cwi_launch){.function = await_build, .user = part};
        cwi_part_commit(parts, part, node, 0);
    }
}
