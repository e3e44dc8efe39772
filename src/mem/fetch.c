/* Plans the copies that bring a replica the boxes that it lacks, each from the nearest source. */
#include "mem/internal.h"

enum { LEAST_STAGED_BYTES = 128 * 1024 + 1 };

static const double HOST_BYTES_PER_SECOND = 10e9;

double cwi_link_seconds(const cwi_mem *mem, unsigned device, const cw_data *data, size_t bytes)
{
    const cwi_memory *memory = &mem->memories[device];
    return memory->device->launch_seconds + (double)bytes / memory->link_rates[data->host != NULL];
}

static cwi_place place_of(const cwi_replica *replica, const cw_box *box)
{
    const cw_data *data = replica->state->data;
    const size_t *size = data->whole.extent;
    return (cwi_place){
        .buffer = &replica->block->buffer,
        .offset = (cwi_box_first(box, size) - replica->first) * data->element_bytes,
        .row_pitch = size[0] * data->element_bytes,
        .slice_pitch = size[0] * size[1] * data->element_bytes,
        .origin = {box->origin[0], box->origin[1], box->origin[2]},
    };
}

static bool is_padded(const cwi_replica *replica)
{
    const cwi_image_form *image = &replica->block->buffer.image;
    return image->rank && image->stored_channels != image->channels;
}

/* A copy that the host's threads take part in does not go on a queue. */
static unsigned link_queue(const cwi_mem *mem, const cwi_replica *far, const cwi_replica *near,
                           size_t bytes, unsigned direct)
{
    bool staged = mem->memories[cwi_replica_memory(far)].device->stages &&
                  near->block->buffer.borrowed && bytes >= LEAST_STAGED_BYTES;
    return staged || is_padded(far) ? CWI_NO_QUEUE : direct;
}

void cwi_record_purpose(const cwi_purpose *purpose, cwi_node *node)
{
    cwi_trace_command *record = cwi_record_of(node);
    if (record && purpose->task) {
        record->task = cwi_task_name(purpose->body, purpose->task);
        record->task_id = (size_t)(purpose->task - purpose->body->tasks.items) + 1;
    }
}

static void record_transfer(cwi_mem *mem, cwi_purpose *purpose, cwi_node *node,
                            const cwi_data_state *state, size_t bytes)
{
    cwi_trace_command *record = cwi_record_of(node);
    if (record) {
        cwi_record_purpose(purpose, node);
        cwi_record_data(mem->stream, node, state->data->name);
        record->box = cwi_target_of(node)->box;
        record->bytes = bytes;
        record->eviction = purpose->evicts;
    }
}

cwi_node *cwi_transfer_create(cwi_mem *mem, cwi_purpose *purpose, cwi_command_kind kind,
                              cwi_replica *to, const cw_box *box, const cwi_replica *from)
{
    const cw_data *data = to->state->data;
    size_t bytes = cwi_box_volume(box) * data->element_bytes;
    unsigned lane = cwi_replica_memory(to);
    unsigned queue = 0;
    bool crosses = from && cwi_replica_memory(from) != lane;
    if (crosses && lane == CWI_HOST) {
        lane = cwi_replica_memory(from);
        queue = link_queue(mem, from, to, bytes, CWI_DOWNLOAD_QUEUE);
    } else if (crosses) {
        queue = link_queue(mem, to, from, bytes, CWI_UPLOAD_QUEUE);
    }
    cwi_node *node = cwi_node_create(mem->stream, kind, lane, queue, purpose->owner);
    if (!node) {
        return NULL;
    }
    cwi_command *command = &node->command;
    command->transfer.to = place_of(to, box);
    command->transfer.element_bytes = data->element_bytes;
    memcpy(command->transfer.extent, box->extent, sizeof box->extent);
    command->timed |= crosses && bytes >= CWI_LEAST_TIMED_BYTES;
    double rate = lane == CWI_HOST ? HOST_BYTES_PER_SECOND
                                   : cwi_mem_device(mem, lane)->memory_bytes_per_second;
    command->predicted_seconds =
        crosses ? cwi_link_seconds(mem, lane, data, bytes) : (double)bytes / rate;
    purpose->link_seconds += crosses ? command->predicted_seconds : 0;
    *cwi_target_of(node) = (cwi_target){to->block, to->id, *box};
    record_transfer(mem, purpose, node, to->state, bytes);
    cwi_hazard_write(mem, to->block, node, box, kind == CWI_COMBINE);
    return node;
}

void cwi_transfer_read(cwi_mem *mem, cwi_node *node, cwi_replica *from, const cw_box *box)
{
    node->command.transfer.from = place_of(from, box);
    cwi_hazard_read(mem, from->block, node, box);
}

/* With no replica as its source, the box is filled with the data's pattern. */
static void bring(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *to, cwi_replica *from,
                  const cw_box *box)
{
    cwi_node *node = cwi_transfer_create(mem, purpose, from ? CWI_COPY : CWI_FILL, to, box, from);
    if (!node) {
        return;
    }
    size_t element_bytes = node->command.transfer.element_bytes;
    if (from) {
        cwi_transfer_read(mem, node, from, box);
    } else if (cwi_stream_got(mem->stream, CWI_RESERVE(node->pattern, element_bytes))) {
        node->command.transfer.pattern =
            memcpy(node->pattern.items, to->state->pattern, element_bytes);
    }
    cwi_node_commit(mem->stream, node);
    cwi_stream_got(mem->stream, cwi_region_map_set(&to->valid, box, 1));
    if (from && cwi_replica_memory(to) == CWI_HOST) {
        from->dirty = false;
    }
}

static bool is_image(const cwi_replica *replica)
{
    return replica->block->buffer.image.rank != 0;
}

/* Whether one command can take this box from one replica to the other. */
static bool is_direct(const cwi_replica *to, const cwi_replica *from, const cw_box *box)
{
    if (!from) {
        return !is_image(to);
    }
    if (cwi_replica_memory(to) != cwi_replica_memory(from) || !(is_image(to) || is_image(from))) {
        return true;
    }
    const size_t *size = to->state->data->whole.extent;
    return is_image(to) != is_image(from) && !is_padded(to) && !is_padded(from) &&
           cwi_box_past(box, size) - cwi_box_first(box, size) == cwi_box_volume(box);
}

static bool holds(const cwi_replica *replica, const cw_box *box)
{
    return cwi_region_map_is(&replica->valid, 1) ||
           cwi_region_map_count(&replica->valid, box) == cwi_box_volume(box);
}

/* Takes from one source what it can give, and says whether the box is complete then. */
static bool take_from(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *to, cwi_replica *from,
                      const cw_box *box)
{
    const cwi_region_map *offered = from ? &from->valid : &to->state->constant;
    if (cwi_region_map_is(offered, 0)) {
        return false;
    }
    size_t first = cwi_mem_gather(mem, &to->valid, *box, false);
    size_t past = mem->boxes.count;
    for (size_t i = first; i < past; i++) {
        cwi_mem_gather(mem, offered, mem->boxes.items[i], true);
    }
    for (size_t i = past; i < mem->boxes.count; i++) {
        if (is_direct(to, from, &mem->boxes.items[i])) {
            bring(mem, purpose, to, from, &mem->boxes.items[i]);
        }
    }
    mem->boxes.count = first;
    return holds(to, box);
}

static bool fetch_through_host(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *replica,
                               const cw_box *box)
{
    size_t first = cwi_mem_gather(mem, &replica->valid, *box, false);
    size_t past = mem->boxes.count;
    for (size_t i = first; i < past; i++) {
        cw_box missing = mem->boxes.items[i];
        cwi_fetch_home(mem, purpose, replica->state, &missing);
    }
    mem->boxes.count = first;
    cwi_replica *host = replica->state->host;
    return host && take_from(mem, purpose, replica, host, box);
}

bool cwi_fetch(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *replica, const cw_box *box)
{
    if (holds(replica, box) || take_from(mem, purpose, replica, NULL, box)) {
        return true;
    }
    unsigned memory = cwi_replica_memory(replica);
    CWI_EACH(cwi_replica, source, replica->state->replicas, sibling) {
        bool is_near = memory == CWI_HOST || cwi_replica_memory(source) == memory;
        if (source != replica && is_near && take_from(mem, purpose, replica, source, box)) {
            return true;
        }
    }
    return memory != CWI_HOST && fetch_through_host(mem, purpose, replica, box);
}

bool cwi_fetch_home(cwi_mem *mem, cwi_purpose *purpose, cwi_data_state *state, const cw_box *box)
{
    cwi_replica *host = cwi_state_host(mem, state);
    return host && cwi_fetch(mem, purpose, host, box);
}
