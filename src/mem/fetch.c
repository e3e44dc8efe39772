/* Plans the copies that bring a replica the boxes that it lacks, each from the nearest source. */
#include "mem/internal.h"
#include "mem/packing/packing.h"

static const double HOST_BYTES_PER_SECOND = 10e9;

double cwi_link_seconds(const cwi_mem *mem, unsigned device, const cw_data *data, size_t bytes)
{
    const cwi_memory *memory = &mem->memories[device];
    return memory->device->launch_seconds + (double)bytes / memory->link_rates[data->host != NULL];
}

size_t cwi_worthwhile_bytes(const cwi_mem *mem, unsigned device)
{
    const cw_device *record = cwi_mem_device(mem, device);
    return (size_t)(record->launch_seconds * record->link_bytes_per_second);
}

/* As much of the box, from its origin on, as one copy can take from or to the replica. */
static cwi_layout_cell even_piece(const cwi_replica *replica, const cw_box *box)
{
    const cw_box *whole = &replica->state->data->whole;
    const size_t *size = whole->extent;
    return replica->layout ? cwi_layout_even_piece(replica->layout, whole, box)
                           : (cwi_layout_cell){*box, cwi_box_first(box, size) - replica->first,
                                               size[0], size[0] * size[1]};
}

static cwi_place place_of(const cwi_replica *replica, const cw_box *box)
{
    const cw_data *data = replica->state->data;
    cwi_layout_cell piece = even_piece(replica, box);
    return (cwi_place){
        .buffer = &replica->block->buffer,
        .offset = piece.offset * data->element_bytes,
        .row_pitch = piece.row_pitch * data->element_bytes,
        .slice_pitch = piece.slice_pitch * data->element_bytes,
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
    const cw_device *device = cwi_mem_device(mem, cwi_replica_memory(far));
    bool staged =
        device->stages && near->block->buffer.borrowed && bytes > device->largest_unstaged;
    return staged || is_padded(far) || near->block->buffer.in_file ? CWI_NO_QUEUE : direct;
}

void cwi_record_purpose(const cwi_purpose *purpose, cwi_node *node)
{
    cwi_trace_command *record = cwi_record_of(node);
    if (record && purpose->task) {
        record->task = cwi_task_name(purpose->body, purpose->task);
        record->task_id = cwi_task_number(purpose->body, purpose->task);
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

/* The box may lie in several cells of a packed replica, though never side by side. */
static void bring_in_pieces(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *to, cwi_replica *from,
                            cw_box box)
{
    while (box.extent[2]) {
        cw_box piece = even_piece(to, &box).box;
        piece = from ? even_piece(from, &piece).box : piece;
        bring(mem, purpose, to, from, &piece);
        if (piece.extent[1] < box.extent[1]) {
            piece.origin[1] += piece.extent[1];
            piece.extent[1] = box.extent[1] - piece.extent[1];
            bring_in_pieces(mem, purpose, to, from, piece);
        }
        box.origin[2] += piece.extent[2];
        box.extent[2] -= piece.extent[2];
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
    return is_image(to) != is_image(from) && !is_padded(to) && !is_padded(from) && !to->layout &&
           !from->layout &&
           cwi_box_past(box, size) - cwi_box_first(box, size) == cwi_box_volume(box);
}

static bool holds(const cwi_replica *replica, const cw_box *box)
{
    return cwi_region_map_is(&replica->valid, 1) ||
           cwi_region_map_count(&replica->valid, box) == cwi_box_volume(box);
}

typedef struct merger {
    const cwi_replica *to;
    const cwi_replica *from;
    const cwi_region_map *offered;
    size_t worthwhile; /* the elements that take as long as one more copy */
    cw_box *kept;      /* where the next box goes */
} merger;

/* Keeps the bounds of the pieces, if the source has all of that and it is quicker, and otherwise
 * tries each half of them. What the target has there is written over with the same. */
static void merge_range(merger *own, const cw_box *pieces, size_t count)
{
    cwi_bounds bounds = cwi_bounds_of(pieces);
    size_t worth = 0;
    for (size_t i = 0; i < count; i++) {
        cwi_bounds piece = cwi_bounds_of(&pieces[i]);
        cwi_bounds_include(&bounds, &piece);
        worth += cwi_box_volume(&pieces[i]) + own->worthwhile;
    }
    cw_box all = cwi_box_of(&bounds, own->offered->whole->rank);
    if (count == 1 || (cwi_box_volume(&all) <= worth && is_direct(own->to, own->from, &all) &&
                       cwi_region_map_count(own->offered, &all) == cwi_box_volume(&all))) {
        *own->kept++ = all;
    } else {
        merge_range(own, pieces, count / 2);
        merge_range(own, pieces + count / 2, count - count / 2);
    }
}

/* Replaces the many pieces on the stack from `first` on by fewer. */
static void merge_pieces(cwi_mem *mem, const cwi_replica *to, const cwi_replica *from,
                         const cwi_region_map *offered, size_t first)
{
    unsigned device = cwi_replica_memory(cwi_replica_memory(to) == CWI_HOST && from ? from : to);
    if (device != CWI_HOST) {
        size_t worthwhile = cwi_worthwhile_bytes(mem, device) / to->state->data->element_bytes;
        merger own = {to, from, offered, worthwhile, &mem->boxes.items[first]};
        merge_range(&own, own.kept, mem->boxes.count - first);
        mem->boxes.count = (size_t)(own.kept - mem->boxes.items);
    }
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
    if (mem->boxes.count - past > CWI_FEW_COPIES &&
        (cwi_replica_memory(to) != CWI_HOST || purpose->owns_host)) {
        merge_pieces(mem, to, from, offered, past);
    }
    for (size_t i = past; i < mem->boxes.count; i++) {
        if (is_direct(to, from, &mem->boxes.items[i])) {
            bring_in_pieces(mem, purpose, to, from, mem->boxes.items[i]);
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

/* The box, grown from its fastest axis on to about so many elements, within the array. */
static cw_box grown(const cw_box *box, const cw_box *whole, size_t elements)
{
    cw_box wide = *box;
    for (size_t axis = 0; axis < whole->rank && cwi_box_volume(&wide) < elements; axis++) {
        size_t extent =
            CWI_MIN(elements / (cwi_box_volume(&wide) / wide.extent[axis]), whole->extent[axis]);
        wide.origin[axis] = CWI_MIN(wide.origin[axis], whole->extent[axis] - extent);
        wide.extent[axis] = extent;
    }
    return wide;
}

/* Tasks that ask a whole replica for one small box after another would pay for a copy each. So each
 * such request earns what that copy would have cost, and a miss spends all of it on fetching ahead
 * what the host has at hand. That never takes more than twice as long as fetching exactly. */
static void fetch_ahead(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *replica, const cw_box *box,
                        bool only_fills)
{
    const cw_data *data = replica->state->data;
    size_t worth = cwi_worthwhile_bytes(mem, cwi_replica_memory(replica));
    if (cwi_box_volume(box) * data->element_bytes >= worth || is_image(replica) ||
        replica->layout || replica->past - replica->first < cwi_box_volume(&data->whole)) {
        return;
    }
    replica->credit = CWI_MIN(replica->credit + worth, data->bytes);
    cwi_replica *host = replica->state->host;
    if (holds(replica, box)) {
        return;
    }
    bool is_constant = cwi_region_map_count(&replica->state->constant, box) == cwi_box_volume(box);
    if (!is_constant && (only_fills || !host || !holds(host, box))) {
        replica->credit = 0;
    } else if (++replica->small_fetches > CWI_FEW_COPIES) {
        cw_box wide = grown(box, &data->whole, replica->credit / data->element_bytes);
        take_from(mem, purpose, replica, is_constant ? NULL : host, &wide);
        replica->credit = 0;
    }
}

void cwi_fill_around(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *replica, const cw_box *box)
{
    if (cwi_replica_memory(replica) != CWI_HOST &&
        !cwi_region_map_is(&replica->state->constant, 0)) {
        fetch_ahead(mem, purpose, replica, box, true);
    }
}

/* Whether filling what is constant in the box would take many commands. */
static bool is_scattered(cwi_mem *mem, const cwi_data_state *state, const cw_box *box)
{
    if (!state->constant.root.row) {
        return false;
    }
    size_t first = cwi_mem_gather(mem, &state->constant, *box, true);
    size_t pieces = mem->boxes.count - first;
    mem->boxes.count = first;
    return pieces > CWI_FEW_COPIES;
}

bool cwi_fetch(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *replica, const cw_box *box)
{
    unsigned memory = cwi_replica_memory(replica);
    if (memory != CWI_HOST && !cwi_region_map_is(&replica->valid, 1)) {
        fetch_ahead(mem, purpose, replica, box, false);
    }
    if (holds(replica, box)) {
        return true;
    }
    bool fills_last = is_scattered(mem, replica->state, box);
    if (!fills_last && take_from(mem, purpose, replica, NULL, box)) {
        return true;
    }
    CWI_EACH(cwi_replica, source, replica->state->replicas, sibling) {
        bool is_near = memory == CWI_HOST || cwi_replica_memory(source) == memory;
        if (source != replica && is_near && take_from(mem, purpose, replica, source, box)) {
            return true;
        }
    }
    return (fills_last && take_from(mem, purpose, replica, NULL, box)) ||
           (memory != CWI_HOST && fetch_through_host(mem, purpose, replica, box));
}

bool cwi_fetch_home(cwi_mem *mem, cwi_purpose *purpose, cwi_data_state *state, const cw_box *box)
{
    cwi_replica *host = cwi_state_host(mem, state);
    return host && cwi_fetch(mem, purpose, host, box);
}
