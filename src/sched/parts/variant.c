/* Asks the backend about the variant of a program that a part needs, and waits for its build. */
#include "sched/parts/internal.h"

static cwi_variant_status ask(const cw_run *run, uint32_t task, unsigned device,
                              const cw_box *items, cwi_backend *backend,
                              cwi_variant_request request)
{
    const cwi_task *record = cwi_run_task(run, task);
    if (!backend->functions->variant) {
        return (cwi_variant_status){CWI_VARIANT_READY, 0};
    }
    cwi_launch part = {0};
    cwi_describe_launch(&(cwi_work){.body = run->body, .task = record, .items = *items}, &part);
    bool sliced = record->kernel->facts->sliceable & ~run->roomy & cwi_device_bit(device);
    return backend->functions->variant(backend, device, &part, sliced, request);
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
    cwi_part *part = cwi_part_create(parts, run, task, CWI_HOST, *items);
    cwi_node *node =
        part ? cwi_node_create(parts->stream, CWI_CALL, CWI_HOST, 0, &run->owner) : NULL;
    if (!node) {
        if (part) {
            cwi_part_destroy(parts, part);
        }
        return;
    }
    part->kind = CWI_AWAITED_BUILD;
    part->inspected_on = device;
    part->backend = parts->stream->backend;
    node->command.launch = (cwi_launch){.function = await_build, .user = part};
    node->command.halted = &run->owner.halted;
    /* The trace shows the build with the first launch that uses it. */
    node->traced = false;
    cwi_part_commit(parts, part, node, 0);
}
