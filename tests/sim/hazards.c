/* Watches the command stream for unordered accesses to the same bytes, and for overdrawn budgets.
 *
 * Order is judged by what the stream guarantees, not by what the timing happened to be: a command
 * follows another only through queue order, a wait, or a report that the core has been given. */
#include "sim/world.h"

typedef struct stretch {
    uintptr_t first;
    uintptr_t end;
} stretch;

/* The bytes that a command touches through one region. */
typedef struct touch {
    struct touch *next;
    bool writes;
    stretch bounds;
    size_t count;
    stretch stretches[];
} touch;

/* The last command on each queue of a device that is sure to have finished. */
typedef struct progress {
    uint64_t on[CWI_QUEUE_COUNT];
} progress;

/* A command that has not been reported, or memory in the user's hands. */
typedef struct flight {
    struct flight *next;
    const cwi_command *command;
    size_t number;
    progress after; /* once it has finished */
    touch *touches;
    bool frees;
} flight;

typedef struct allocation {
    struct allocation *next;
    const void *memory;
    size_t bytes;
} allocation;

typedef struct stream {
    flight *flights;
    allocation *allocations;
    progress last[WORLD_MAX_DEVICES][CWI_QUEUE_COUNT]; /* of the latest command on each queue */
    progress reported[WORLD_MAX_DEVICES];
    size_t held_bytes[WORLD_MAX_DEVICES]; /* from the request until the report that frees it */
} stream;

void watch_stream(world *w)
{
    w->stream = world_alloc(w, 1, sizeof *w->stream);
}

/* ---- What a command touches ---- */

static touch *new_touch(world *w, flight *by, size_t stretches, bool writes)
{
    touch *made = world_alloc(w, 1, sizeof *made + stretches * sizeof(stretch));
    made->next = by->touches;
    made->writes = writes;
    made->bounds.first = UINTPTR_MAX;
    by->touches = made;
    return made;
}

static void extend(touch *of, uintptr_t first, size_t bytes)
{
    if (of->count == 0 || of->stretches[of->count - 1].end != first) {
        of->stretches[of->count++].first = first;
    }
    of->stretches[of->count - 1].end = first + bytes;
    of->bounds.first = CWI_MIN(of->bounds.first, first);
    of->bounds.end = CWI_MAX(of->bounds.end, first + bytes);
}

static touch *touch_spans(world *w, flight *by, uintptr_t array, const plan_data *data,
                          const plan_spans *spans, bool writes)
{
    size_t element = data->channels * sizeof(uint32_t);
    touch *made = new_touch(w, by, spans->count, writes);
    for (size_t i = 0; i < spans->count; i++) {
        extend(made, array + spans->items[i].first * element,
               (spans->items[i].end - spans->items[i].first) * element);
    }
    return made;
}

static allocation **find_allocation(stream *s, const void *memory)
{
    allocation **link = &s->allocations;
    while (*link && (*link)->memory != memory) {
        link = &(*link)->next;
    }
    return link;
}

static void check_bounds(world *w, const flight *by, const touch *made, const cwi_buffer *buffer)
{
    uintptr_t first = (uintptr_t)cwi_sim_bytes(buffer);
    const allocation *known = *find_allocation(w->stream, cwi_sim_bytes(buffer));
    if (!known && !buffer->borrowed) {
        violation(w, VIOLATION_HAZARD, "command %zu uses memory that is not allocated", by->number);
    } else if (made->bounds.first < first ||
               made->bounds.end > first + (known ? known->bytes : buffer->bytes)) {
        violation(w, VIOLATION_HAZARD, "command %zu reaches outside its allocation", by->number);
    }
}

static void touch_place(world *w, flight *by, const cwi_place *place, bool writes)
{
    const cwi_transfer *transfer = &by->command->transfer;
    cwi_place at = cwi_sim_locate(place, transfer->element_bytes);
    uintptr_t first = (uintptr_t)cwi_sim_bytes(at.buffer) + at.offset;
    touch *made = new_touch(w, by, transfer->extent[1] * transfer->extent[2], writes);
    for (size_t z = 0; z < transfer->extent[2]; z++) {
        for (size_t y = 0; y < transfer->extent[1]; y++) {
            extend(made, first + y * at.row_pitch + z * at.slice_pitch,
                   transfer->extent[0] * transfer->element_bytes);
        }
    }
    check_bounds(w, by, made, at.buffer);
}

/* Neighbours in the array must be neighbours in the buffer too, as kernels load vectors. */
static void touch_packed(world *w, flight *by, const cwi_launch_arg *arg, const plan_spans *spans,
                         bool writes)
{
    touch *made = new_touch(w, by, spans->count, writes);
    for (size_t i = 0; i < spans->count; i++) {
        size_t first = spans->items[i].first;
        size_t count = spans->items[i].end - first;
        uintptr_t start = (uintptr_t)cwi_sim_element(arg, first);
        for (size_t at = 0; at < count; at++) {
            if (!start || (uintptr_t)cwi_sim_element(arg, first + at) != start + at * arg->bytes) {
                violation(w, VIOLATION_HAZARD, "the layout of command %zu misplaces element %zu",
                          by->number, first + at);
                return;
            }
        }
        extend(made, start, count * arg->bytes);
    }
    check_bounds(w, by, made, arg->buffer);
}

static void touch_region(world *w, flight *by, size_t position, const cw_region *region,
                         bool writes)
{
    const plan_task *task = &w->plan.tasks[task_number_of(by->command)];
    const plan_data *data = &w->plan.data[task->accesses[position].data];
    const cwi_launch_arg *arg = &by->command->launch.args[position];
    plan_part part = part_of(by->command);
    plan_spans spans;
    plan_touched(&spans, data, region, task, &part);
    if (spans.count && !arg->buffer) {
        violation(w, VIOLATION_HAZARD, "command %zu has no memory for argument %zu", by->number,
                  position);
    } else if (spans.count && arg->layout) {
        touch_packed(w, by, arg, &spans, writes);
    } else if (spans.count) {
        uintptr_t array = (uintptr_t)cwi_sim_bytes(arg->buffer) - (uintptr_t)arg->shift;
        check_bounds(w, by, touch_spans(w, by, array, data, &spans, writes), arg->buffer);
    }
}

static void touch_arguments(world *w, flight *by)
{
    if (is_pause(by->command)) {
        return;
    }
    const plan_task *task = &w->plan.tasks[task_number_of(by->command)];
    for (size_t i = 0; i < task->access_count; i++) {
        const plan_access *access = &task->accesses[i];
        touch_region(w, by, i, &access->region, access->mode != CW_READ);
        for (size_t read = 0; read < access->further_count; read++) {
            touch_region(w, by, i, &access->further[read], false);
        }
    }
}

/* ---- Order ---- */

static bool overlap(stretch a, stretch b)
{
    return a.first < b.end && b.first < a.end;
}

static bool touches_clash(const touch *a, const touch *b)
{
    if (!(a->writes || b->writes) || !overlap(a->bounds, b->bounds)) {
        return false;
    }
    for (size_t i = 0; i < a->count; i++) {
        for (size_t j = 0; j < b->count && overlap(a->stretches[i], b->bounds); j++) {
            if (overlap(a->stretches[i], b->stretches[j])) {
                return true;
            }
        }
    }
    return false;
}

static bool flights_clash(const flight *a, const flight *b)
{
    for (const touch *mine = a->touches; mine; mine = mine->next) {
        for (const touch *theirs = b->touches; theirs; theirs = theirs->next) {
            if (touches_clash(mine, theirs)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_queued(const flight *which)
{
    return which->command && which->command->queue != CWI_NO_QUEUE;
}

static bool follows(const stream *s, const flight *later, const flight *earlier)
{
    if (!is_queued(earlier)) {
        return false;
    }
    const cwi_command *first = earlier->command;
    return s->reported[first->lane].on[first->queue] >= first->sequence ||
           (is_queued(later) && later->command->lane == first->lane &&
            later->after.on[first->queue] >= first->sequence);
}

static void merge(progress *into, const progress *from)
{
    for (size_t queue = 0; queue < CWI_QUEUE_COUNT; queue++) {
        into->on[queue] = CWI_MAX(into->on[queue], from->on[queue]);
    }
}

static void enqueue(world *w, flight *added)
{
    const cwi_command *command = added->command;
    progress *last = w->stream->last[command->lane];
    added->after = last[command->queue];
    bool in_turn = command->sequence == ++added->after.on[command->queue];
    for (unsigned queue = 0; queue < CWI_QUEUE_COUNT; queue++) {
        if (command->after_mask >> queue & 1) {
            in_turn &= queue != command->queue && command->after[queue] <= last[queue].on[queue];
        }
    }
    if (!in_turn) {
        violation(w, VIOLATION_PROTOCOL, "command %zu is out of turn, or waits for a later one",
                  added->number);
    }
    for (const flight *other = w->stream->flights; other; other = other->next) {
        if (is_queued(other) && other->command->lane == command->lane &&
            (command->after_mask >> other->command->queue & 1) &&
            command->after[other->command->queue] >= other->command->sequence) {
            merge(&added->after, &other->after);
        }
    }
    last[command->queue] = added->after;
}

static void take_off(world *w, flight *added)
{
    for (const flight *other = w->stream->flights; other; other = other->next) {
        if (!follows(w->stream, added, other) && flights_clash(added, other)) {
            violation(w, VIOLATION_HAZARD,
                      "commands %zu and %zu touch the same bytes in no fixed order (0 is the user)",
                      other->number, added->number);
        }
    }
    added->next = w->stream->flights;
    w->stream->flights = added;
}

flight *take_hold(world *w, uintptr_t array, const plan_data *data, cw_box box, bool writes)
{
    flight *held = world_alloc(w, 1, sizeof *held);
    plan_spans spans;
    plan_box_spans(&spans, data, box);
    touch_spans(w, held, array, data, &spans, writes);
    take_off(w, held);
    return held;
}

void let_go(world *w, flight *held)
{
    flight **link = &w->stream->flights;
    while (*link != held) {
        link = &(*link)->next;
    }
    *link = held->next;
}

/* ---- Allocations ---- */

static void check_budget(world *w, const cwi_buffer *buffer)
{
    if (buffer->memory == CWI_HOST) {
        return;
    }
    const cwi_sim_device *device = &w->devices[buffer->memory];
    size_t held = w->stream->held_bytes[buffer->memory] += buffer->bytes;
    if (held > device->budget_bytes || buffer->bytes > device->max_allocation_bytes) {
        violation(w, VIOLATION_BUDGET,
                  "device %u is asked for %zu bytes, %zu in all; it allows %zu, and %zu in all",
                  buffer->memory, buffer->bytes, held, device->max_allocation_bytes,
                  device->budget_bytes);
    }
}

/* A FREE writes all of its allocation, and nothing may follow it. */
static void touch_freed(world *w, flight *by)
{
    allocation **link = find_allocation(w->stream, cwi_sim_bytes(by->command->buffer));
    if (*link) {
        extend(new_touch(w, by, 1, true), (uintptr_t)(*link)->memory, (*link)->bytes);
        *link = (*link)->next;
        by->frees = true;
    }
}

void check_submitted(world *w, const cwi_command *command)
{
    flight *added = world_alloc(w, 1, sizeof *added);
    added->command = command;
    added->number = w->found->commands;
    if (is_queued(added)) {
        enqueue(w, added);
    }
    if (command->kind == CWI_ALLOCATE) {
        check_budget(w, command->buffer);
    } else if (command->kind == CWI_FREE) {
        touch_freed(w, added);
    } else if (command->kind >= CWI_LAUNCH) {
        touch_arguments(w, added);
    } else {
        touch_place(w, added, &command->transfer.to, true);
        if (command->kind != CWI_FILL) {
            touch_place(w, added, &command->transfer.from, false);
        }
    }
    take_off(w, added);
    if (added->frees) {
        /* Its addresses may serve another allocation before it is reported. */
        added->touches = NULL;
    }
}

static flight *flight_of(const world *w, const cwi_command *command)
{
    flight *found = w->stream->flights;
    while (found && found->command != command) {
        found = found->next;
    }
    return found;
}

size_t number_of_command(const world *w, const cwi_command *command)
{
    const flight *found = flight_of(w, command);
    return found ? found->number : w->found->commands;
}

void check_reported(world *w, const cwi_command *command)
{
    stream *s = w->stream;
    flight *landed = flight_of(w, command);
    bool succeeded = command->outcome.status == CW_OK;
    let_go(w, landed);
    if (succeeded && is_queued(landed)) {
        merge(&s->reported[command->lane], &landed->after);
    }
    if (command->kind == CWI_ALLOCATE && succeeded) {
        allocation *made = world_alloc(w, 1, sizeof *made);
        *made =
            (allocation){s->allocations, cwi_sim_bytes(command->buffer), command->buffer->bytes};
        s->allocations = made;
    } else if (command->kind == CWI_ALLOCATE || landed->frees) {
        if (command->buffer->memory != CWI_HOST) {
            s->held_bytes[command->buffer->memory] -= command->buffer->bytes;
        }
    }
}

void check_stream_is_over(world *w)
{
    if (w->stream->flights) {
        violation(w, VIOLATION_ENDING, "the backend was closed with command %zu unreported",
                  w->stream->flights->number);
    }
    if (w->stream->allocations) {
        violation(w, VIOLATION_LEAK, "an allocation of %zu bytes was never freed",
                  w->stream->allocations->bytes);
    }
}
