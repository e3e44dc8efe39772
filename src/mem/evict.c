/* Chooses the replica to give up when a device is full, and saves what only it holds. */
#include "mem/internal.h"

#include <math.h>

enum {
    MOST_CANDIDATES = 256, /* the least recently used ones are looked at */
    /* The commands of the last few reservations are still under way. Taking their memory would put
     * a stream's uploads behind its latest kernel. */
    RECENT_RESERVATIONS = 4
};

typedef struct candidate {
    cwi_replica *replica;
    bool dead;
    bool recent;
    double distance;
} candidate;

static candidate judge(const cwi_mem *mem, const cwi_memory *memory, cwi_replica *replica)
{
    candidate found = {
        .replica = replica,
        .dead = cwi_region_map_is(&replica->valid, 0),
        .recent = memory->reservations - replica->used_at <= RECENT_RESERVATIONS,
    };
    if (!found.dead) {
        /* Giving up a dirty replica takes two transfers instead of one. */
        found.distance =
            mem->next_use(mem->next_use_user, replica, &found.dead) * (replica->dirty ? 1 : 2);
    }
    found.distance = found.dead ? INFINITY : found.distance;
    return found;
}

static bool is_better(const candidate *a, const candidate *b)
{
    return a->recent != b->recent ? b->recent : a->distance > b->distance;
}

static void write_back(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *replica)
{
    cwi_data_state *state = replica->state;
    cwi_region_map only_here = {.whole = &state->data->whole};
    size_t first = cwi_mem_gather(mem, &replica->valid, *only_here.whole, true);
    for (size_t i = first; i < mem->boxes.count; i++) {
        cwi_stream_got(mem->stream, cwi_region_map_set(&only_here, &mem->boxes.items[i], 1));
    }
    mem->boxes.count = first;
    cwi_state_subtract(mem, state, replica, &only_here);

    purpose->evicts = true;
    cwi_mem_gather(mem, &only_here, *only_here.whole, true);
    for (size_t i = first, past = mem->boxes.count; i < past; i++) {
        cw_box box = mem->boxes.items[i];
        cwi_fetch_home(mem, purpose, state, &box);
    }
    mem->boxes.count = first;
    purpose->evicts = false;
    cwi_region_map_reset(&only_here, 0);
}

static void count_eviction(cwi_mem *mem, unsigned device, const cwi_replica *replica)
{
    const cw_data *data = replica->state->data;
    size_t bytes = cwi_region_map_count(&replica->valid, &data->whole) * data->element_bytes;
    mem->memories[device].stats.evicted_bytes += bytes;
    if (mem->stream->trace) {
        cwi_trace_add_mark(mem->stream->trace,
                           (cwi_trace_mark){CWI_MARK_EVICTION, .text = data->name,
                                            .end = mem->stream->now - mem->stream->epoch,
                                            .device = (int)device, .bytes = bytes});
    }
}

static void evict(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *replica, bool is_dead)
{
    if (!is_dead) {
        write_back(mem, purpose, replica);
        count_eviction(mem, cwi_replica_memory(replica), replica);
    }
    cwi_replica_drop(mem, replica);
}

void cwi_evict_before(cwi_mem *mem, cwi_purpose *purpose, cwi_data_state *state, unsigned device,
                      size_t element, bool is_dead)
{
    /* Saving a replica may add the host's to the data's, so those are not the ones gone through. */
    CWI_EACH(cwi_replica, replica, mem->memories[device].residents, resident) {
        if (replica->state == state && replica->past <= element) {
            evict(mem, purpose, replica, is_dead || cwi_region_map_is(&replica->valid, 0));
        }
    }
}

bool cwi_evict_one(cwi_mem *mem, unsigned device, cwi_purpose *purpose)
{
    cwi_memory *memory = &mem->memories[device];
    candidate best = {0};
    size_t seen = 0;
    CWI_EACH(cwi_replica, replica, memory->residents, resident) {
        if (replica->used_at == memory->reservations || seen++ == MOST_CANDIDATES) {
            break;
        }
        candidate next = judge(mem, memory, replica);
        best = !best.replica || is_better(&next, &best) ? next : best;
    }
    if (!best.replica) {
        return false;
    }
    evict(mem, purpose, best.replica, best.dead);
    return true;
}
