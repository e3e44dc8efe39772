/* Turns reserved work into its command, and records what that reads and writes. */
#include "mem/internal.h"

static cwi_replica *replica_of(const cwi_needs *needs, size_t access)
{
    uint32_t need = needs->touches.items[access].need;
    return need == CWI_NONE ? NULL : needs->list.items[need].replica;
}

/* Fetches the box but for what the accesses before this one overwrite. */
static bool fetch_unwritten(cwi_mem *mem, cwi_purpose *purpose, const cwi_needs *needs,
                            const cwi_access *accesses, size_t access, const cw_box *box)
{
    cwi_replica *replica = replica_of(needs, access);
    cwi_region_map written = {.whole = &replica->state->data->whole};
    for (size_t i = 0; i < access; i++) {
        const cwi_touch *touch = &needs->touches.items[i];
        bool overwrites = accesses[i].mode == CW_WRITE && accesses[i].use == accesses[access].use;
        for (size_t at = 0; overwrites && at < touch->count; at++) {
            cwi_stream_got(mem->stream, cwi_region_map_set(&written, &touch->boxes[at], 1));
        }
    }
    size_t first = cwi_mem_gather(mem, &written, *box, false);
    bool is_complete = true;
    for (size_t i = first, past = mem->boxes.count; i < past && is_complete; i++) {
        cw_box piece = mem->boxes.items[i];
        is_complete = cwi_fetch(mem, purpose, replica, &piece);
    }
    mem->boxes.count = first;
    cwi_region_map_reset(&written, 0);
    return is_complete;
}

static const cwi_access *fetch_inputs(cwi_mem *mem, const cwi_work *work, const cwi_needs *needs,
                                      cwi_purpose *purpose)
{
    const cwi_access *accesses = cwi_task_accesses(work->body, work->task);
    for (size_t i = 0; i < needs->touches.count; i++) {
        const cwi_touch *touch = &needs->touches.items[i];
        for (size_t box = 0; box < touch->count; box++) {
            if (accesses[i].mode == CW_WRITE) {
                cwi_fill_around(mem, purpose, replica_of(needs, i), &touch->boxes[box]);
            } else if (accesses[i].is_preceded
                           ? !fetch_unwritten(mem, purpose, needs, accesses, i, &touch->boxes[box])
                           : !cwi_fetch(mem, purpose, replica_of(needs, i), &touch->boxes[box])) {
                return &accesses[i];
            }
        }
    }
    return NULL;
}

bool cwi_fetch_early(cwi_mem *mem, cwi_purpose *purpose, const cwi_needs *needs,
                     const cwi_slice *slice, const cwi_region_map *boxes)
{
    cwi_replica *replica = NULL;
    for (size_t i = 0; i < needs->list.count; i++) {
        const cwi_need *need = &needs->list.items[i];
        replica = need->state->data == slice->data && !need->on_host ? need->replica : replica;
    }
    if (!replica || replica->layout || replica->first > slice->first ||
        replica->past < slice->past || mem->stream->broken) {
        return false;
    }
    /* What is nowhere is reported by the work that reads it. */
    size_t first = cwi_mem_gather(mem, boxes, slice->data->whole, true);
    for (size_t i = first, past = mem->boxes.count; i < past; i++) {
        cw_box box = mem->boxes.items[i];
        cwi_fetch(mem, purpose, replica, &box);
    }
    mem->boxes.count = first;
    return true;
}

/* Or CWI_NONE. An argument may touch something only through its further regions, or through those
 * of an earlier member. */
static uint32_t need_of(const cwi_needs *needs, const cwi_work *work, const cwi_slot *slot)
{
    const cwi_access *access = &work->body->accesses.items[slot->index];
    size_t index = slot->index - work->task->first_access;
    uint32_t need = needs->touches.items[index].need;
    const cwi_access *all = access - index;
    bool is_fused = need == CWI_NONE && cwi_member_count(work->body, work->task) > 1;
    for (size_t i = is_fused ? 0 : index + 1; need == CWI_NONE && i < needs->touches.count &&
                                              (is_fused || all[i].position == access->position);
         i++) {
        need = all[i].use == access->use ? needs->touches.items[i].need : CWI_NONE;
    }
    return need;
}

static void bind_data(const cwi_needs *needs, const cwi_work *work, const cwi_slot *slot,
                      cwi_launch_arg *arg)
{
    const cwi_access *access = &work->body->accesses.items[slot->index];
    const cw_data *data = cwi_access_data(work->body, access);
    uint32_t need = need_of(needs, work, slot);
    const cwi_replica *replica = need == CWI_NONE ? NULL : needs->list.items[need].replica;
    arg->bytes = data->element_bytes;
    arg->size = data->whole.extent;
    arg->box = &access->box;
    if (replica) {
        arg->buffer = &replica->block->buffer;
        arg->shift = (int64_t)(replica->first * data->element_bytes);
    }
    const cwi_window *window = cwi_slot_window(work->body, slot);
    if (window) {
        arg->bytes = window->element_bytes;
        arg->size = window->size;
        arg->box = &window->box;
        arg->shift -= (int64_t)window->offset;
    }
}

/* A replica may be gone before the launch is, so the node keeps the layouts, where a fill's keeps
 * its pattern. */
static void bind_layouts(cwi_mem *mem, const cwi_work *work, const cwi_needs *needs, cwi_node *node)
{
    bool is_packed = false;
    for (size_t i = 0; i < needs->list.count; i++) {
        is_packed |= needs->list.items[i].replica->layout != NULL;
    }
    size_t bytes = needs->list.count * sizeof(cwi_layout);
    if (!is_packed || !cwi_stream_got(mem->stream, CWI_RESERVE(node->pattern, bytes))) {
        return;
    }
    cwi_layout *layouts = (void *)node->pattern.items;
    for (size_t position = 0; position < work->task->slot_count; position++) {
        const cwi_slot *slot = &work->body->slots.items[work->task->first_slot + position];
        uint32_t index = slot->kind == CW_ARG_DATA ? need_of(needs, work, slot) : CWI_NONE;
        if (index == CWI_NONE) {
            continue;
        }
        const cwi_need *need = &needs->list.items[index];
        cwi_launch_arg *arg = &node->args.items[position];
        arg->most_cells = need->most_cells;
        if (need->replica->layout) {
            cwi_select_cells(mem, needs, need, need->replica, &layouts[index]);
            arg->layout = &layouts[index];
            arg->shift = 0;
        }
    }
}

static void bind_arguments(cwi_mem *mem, const cwi_work *work, const cwi_needs *needs,
                           cwi_node *node)
{
    const cwi_task *task = work->task;
    if (!cwi_stream_got(mem->stream, CWI_RESERVE(node->args, task->slot_count))) {
        return;
    }
    for (size_t position = 0; position < task->slot_count; position++) {
        const cwi_slot *slot = &work->body->slots.items[task->first_slot + position];
        cwi_launch_arg *arg = &node->args.items[position];
        *arg = (cwi_launch_arg){.kind = slot->kind, .bytes = slot->bytes};
        if (slot->kind == CW_ARG_DATA) {
            bind_data(needs, work, slot, arg);
        } else if (slot->kind == CW_ARG_VALUE || slot->kind == CW_ARG_SAMPLER) {
            arg->value = &work->body->bytes.items[slot->index];
        }
    }
    bind_layouts(mem, work, needs, node);
    node->command.launch.args = node->args.items;
    node->command.launch.arg_count = task->slot_count;
}

void cwi_describe_launch(const cwi_work *work, cwi_launch *launch)
{
    const cwi_task *task = work->task;
    const cwi_functions *functions = cwi_task_functions(work->body, task);
    launch->function = functions ? functions->function : NULL;
    launch->user = functions ? functions->user : NULL;
    launch->kernel = task->kernel ? task->kernel->facts->handle : NULL;
    launch->rank = task->rank;
    for (size_t axis = 0; axis < 3; axis++) {
        launch->range[axis] = task->range[axis];
        launch->local[axis] = task->local[axis];
        launch->origin[axis] = cwi_task_origin(work->body, task, axis);
        launch->offset[axis] = work->items.origin[axis];
        launch->extent[axis] = work->items.extent[axis];
    }
}

/* Reads come first and then updates, so that they fail with the writers that the node replaces. */
static void order_accesses(cwi_mem *mem, const cwi_work *work, const cwi_needs *needs,
                           cwi_node *node)
{
    const cwi_access *accesses = cwi_task_accesses(work->body, work->task);
    for (size_t i = 0; i < needs->touches.count; i++) {
        const cwi_touch *touch = &needs->touches.items[i];
        cwi_replica *replica = replica_of(needs, i);
        if (replica && (work->inspects || touch->count == 0)) {
            cwi_hazard_read(mem, replica->block, node, &replica->state->data->whole);
            continue;
        }
        for (size_t box = 0; replica && accesses[i].mode == CW_READ && box < touch->count; box++) {
            cwi_hazard_read(mem, replica->block, node, &touch->boxes[box]);
        }
    }
    for (int updates = 1; updates >= 0 && !work->inspects; updates--) {
        for (size_t i = 0; i < needs->touches.count; i++) {
            const cwi_touch *touch = &needs->touches.items[i];
            bool is_due = accesses[i].mode != CW_READ && (accesses[i].mode != CW_WRITE) == updates;
            for (size_t box = 0; is_due && box < touch->count; box++) {
                cwi_hazard_write(mem, replica_of(needs, i)->block, node, &touch->boxes[box],
                                 updates);
            }
        }
    }
}

static cwi_node *plan_call(cwi_mem *mem, const cwi_work *work, const cwi_needs *needs,
                           cwi_purpose *purpose)
{
    static const cwi_command_kind kinds[] = {
        [CWI_TASK_KERNEL] = CWI_LAUNCH,
        [CWI_TASK_LIBRARY] = CWI_LIBRARY,
        [CWI_TASK_HOST] = CWI_CALL,
        [CWI_TASK_FETCH] = CWI_BARRIER,
    };
    cwi_command_kind kind = work->inspects ? CWI_CALL : kinds[work->task->kind];
    cwi_node *node = cwi_node_create(mem->stream, kind, work->lane, 0, purpose->owner);
    if (!node) {
        return NULL;
    }
    if (kind != CWI_BARRIER) {
        bind_arguments(mem, work, needs, node);
        cwi_describe_launch(work, &node->command.launch);
    }
    cwi_record_purpose(purpose, node);
    order_accesses(mem, work, needs, node);
    return node;
}

static cwi_node *plan_transfer(cwi_mem *mem, const cwi_work *work, const cwi_needs *needs,
                               cwi_purpose *purpose)
{
    bool copies = work->task->kind == CWI_TASK_COPY;
    cwi_replica *from = copies ? replica_of(needs, 0) : NULL;
    cwi_node *node =
        cwi_transfer_create(mem, purpose, copies ? CWI_COPY : CWI_FILL, replica_of(needs, copies),
                            &needs->touches.items[copies].boxes[0], from);
    if (node && copies) {
        cwi_transfer_read(mem, node, from, &needs->touches.items[0].boxes[0]);
    } else if (node) {
        const cwi_slot *value = &work->body->slots.items[work->task->first_slot + 1];
        node->command.transfer.pattern = &work->body->bytes.items[value->index];
    }
    return node;
}

cwi_node *cwi_plan(cwi_mem *mem, const cwi_work *work, cwi_purpose *purpose, const cwi_needs *needs,
                   const cwi_access **missing)
{
    *missing = mem->stream->broken ? NULL : fetch_inputs(mem, work, needs, purpose);
    if (*missing || mem->stream->broken) {
        return NULL;
    }
    bool transfers = cwi_task_is_transfer(work->task);
    cwi_node *node = (transfers ? plan_transfer : plan_call)(mem, work, needs, purpose);
    if (!node) {
        return NULL;
    }
    node->command.halted = &purpose->owner->halted;
    node->command.leader_halted = purpose->owner->leader_halted;
    const cwi_access *accesses = cwi_task_accesses(work->body, work->task);
    for (size_t i = 0; i < needs->touches.count && !work->inspects; i++) {
        cwi_replica *replica = replica_of(needs, i);
        const cwi_touch *touch = &needs->touches.items[i];
        if (replica && touch->count) {
            replica->state->touches++;
        }
        for (size_t box = 0; replica && accesses[i].mode != CW_READ && box < touch->count; box++) {
            cwi_state_write(mem, replica->state, replica, &touch->boxes[box]);
        }
    }
    return node;
}

cwi_node *cwi_plan_combine(cwi_mem *mem, cwi_purpose *purpose, const cwi_access *access,
                           const cw_data *private_copy)
{
    const cw_data *data = cwi_access_data(purpose->body, access);
    cwi_data_state *state = cwi_state_of(mem, data);
    cwi_data_state *private_state = cwi_state_of(mem, private_copy);
    if (!cwi_fetch_home(mem, purpose, private_state, &data->whole) ||
        !cwi_fetch_home(mem, purpose, state, &data->whole)) {
        return NULL;
    }
    cwi_replica *to = state->host;
    cwi_replica *from = private_state->host;
    cwi_node *node = cwi_transfer_create(mem, purpose, CWI_COMBINE, to, &data->whole, from);
    if (node) {
        node->command.halted = &purpose->owner->halted;
        node->command.leader_halted = purpose->owner->leader_halted;
        node->command.transfer.type = data->type;
        node->command.transfer.operation = access->mode;
        cwi_transfer_read(mem, node, from, &data->whole);
        cwi_state_write(mem, state, to, &data->whole);
    }
    return node;
}

/* The barrier also waits for evictions into the user's array, which belong to other runs. */
bool cwi_plan_return(cwi_mem *mem, cwi_purpose *purpose, cwi_data_state *state)
{
    const cw_box *whole = &state->data->whole;
    bool complete = cwi_fetch_home(mem, purpose, state, whole);
    if (state->host && !cwi_block_is_idle(state->host->block)) {
        cwi_node *node =
            cwi_node_create(mem->stream, CWI_BARRIER, CWI_HOST, CWI_NO_QUEUE, purpose->owner);
        if (node) {
            cwi_hazard_read(mem, state->host->block, node, whole);
            cwi_node_commit(mem->stream, node);
        }
    }
    return complete;
}
