/* Carries large copies of unpinned memory, and padded images, through small pinned chunks.
 *
 * One thread cannot move memory as fast as the link, so several each take the next piece. A thread
 * has two chunks: it fills or empties one while the device works on the other. */
#include "backend/opencl/transfers/stage.h"

#include "backend/opencl/devices/locality.h"
#include "backend/opencl/transfers/copy.h"
#include "backend/opencl/transfers/memory.h"
#include "base/list.h"

#include <uv.h>

enum { CHUNK_BYTES = 2 << 20, MOST_THREADS = 14, DIRECTIONS = 2 };

/* A short copy is cut finer, to share it among the threads; below this the driver's cost rules. */
enum { FEWEST_PIECES = 8, SMALLEST_PIECE_BYTES = 512 << 10 };

typedef struct job {
    cwi_link link;
    cwi_command *command;
    cwi_cl_copy copy;
    size_t step[3]; /* the extent of a whole piece */
    size_t next[3]; /* where the next piece starts */
    size_t unfinished;
} job;

typedef struct piece {
    job *owner; /* NULL if there is none */
    cwi_cl_copy copy;
    cwi_cl_enqueue enqueue;
    char *chunk;
} piece;

struct cwi_cl_stager {
    cwi_cl_device *device;
    cl_command_queue queues[DIRECTIONS];
    uv_thread_t threads[MOST_THREADS];
    unsigned thread_count;
    unsigned most_threads;
    cwi_buffer chunks[MOST_THREADS];

    pthread_mutex_t lock; /* for what follows, and for the jobs */
    pthread_cond_t work;
    cwi_list jobs[DIRECTIONS]; /* those with pieces left to take */
    size_t pieces_left;
    unsigned turn;
    unsigned chunks_claimed;
    bool closing;
};

/* Cuts the job into pieces of whole planes, or else whole rows, that fit a chunk. */
static void plan_pieces(job *own)
{
    size_t share = CWI_MAX(cwi_cl_copy_bytes(&own->copy) / FEWEST_PIECES, SMALLEST_PIECE_BYTES);
    size_t room = CWI_MIN(share, CHUNK_BYTES) / cwi_cl_copy_unit(&own->copy);
    own->unfinished = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        size_t extent = own->copy.extent[axis];
        own->step[axis] = CWI_MIN(extent, CWI_MAX(room, 1));
        room /= extent;
        own->unfinished *= (extent + own->step[axis] - 1) / own->step[axis];
    }
}

/* The directions take turns, so that both halves of the link stay busy. */
static void take_piece(cwi_cl_stager *stager, piece *taken)
{
    stager->turn ^= stager->jobs[stager->turn ^ 1].first != NULL;
    job *own = CWI_MEMBER(stager->jobs[stager->turn].first, job, link);
    cwi_command *command = own->command;
    if ((own->next[0] | own->next[1] | own->next[2]) == 0) {
        if (command->halted && atomic_load(command->halted)) {
            command->outcome.status = CW_CANCELLED;
        }
        command->start = command->timed ? cwi_wall_seconds() : 0;
    }
    size_t extent[3];
    for (size_t axis = 0; axis < 3; axis++) {
        extent[axis] = CWI_MIN(own->step[axis], own->copy.extent[axis] - own->next[axis]);
    }
    taken->owner = own;
    taken->copy = cwi_cl_copy_piece(&own->copy, own->next, extent);
    taken->enqueue = (cwi_cl_enqueue){
        .device = stager->device, .queue = stager->queues[stager->turn], .wants_events = true};
    stager->pieces_left--;
    for (size_t axis = 0; axis < 3; axis++) {
        own->next[axis] += own->step[axis];
        if (own->next[axis] < own->copy.extent[axis]) {
            return;
        }
        own->next[axis] = 0;
    }
    cwi_list_take(&stager->jobs[stager->turn]);
}

static void begin_piece(cwi_cl_device *device, piece *own)
{
    if (own->owner->command->outcome.status != CW_OK || atomic_load(&device->lost)) {
        return;
    }
    cwi_cl_enter(&device->quirks);
    cl_int code = cwi_cl_enqueue_copy_through(&own->enqueue, &own->copy, own->chunk);
    if (code == CL_SUCCESS) {
        code = clFlush(own->enqueue.queue);
    }
    cwi_cl_leave(&device->quirks);
    if (code != CL_SUCCESS) {
        cwi_cl_lose(device, "a copy", code);
    }
}

static void report_job(cwi_cl_device *device, job *own)
{
    cwi_command *command = own->command;
    free(own);
    if (atomic_load(&device->lost)) {
        cwi_cl_fail_lost(device, &command->outcome, CW_ERROR_DEVICE_LOST);
    }
    if (command->timed && command->outcome.status == CW_OK) {
        command->end = cwi_wall_seconds();
    } else {
        command->start = 0;
    }
    command->next = NULL;
    const cwi_backend *backend = &device->backend->public;
    backend->report(backend->receiver, command, false);
}

static void end_piece(cwi_cl_stager *stager, piece *own)
{
    cwi_cl_device *device = stager->device;
    bool begun = own->enqueue.events.last != NULL;
    cwi_cl_enter(&device->quirks);
    bool done = cwi_cl_finish(&own->enqueue);
    cwi_cl_leave(&device->quirks);
    if (begun && done) {
        cwi_cl_unpack_copy(&own->copy, own->chunk);
    }
    pthread_mutex_lock(&stager->lock);
    bool last = --own->owner->unfinished == 0;
    pthread_mutex_unlock(&stager->lock);
    if (last) {
        report_job(device, own->owner);
    }
    own->owner = NULL;
}

static void work(void *argument)
{
    cwi_cl_stager *stager = argument;
    cwi_cl_bind_near(stager->device);
    pthread_mutex_lock(&stager->lock);
    char *chunks = stager->chunks[stager->chunks_claimed++].host;
    piece pieces[2] = {{.chunk = chunks}, {.chunk = chunks + CHUNK_BYTES}};
    for (size_t turn = 0; !stager->closing; turn ^= 1) {
        piece *fresh = &pieces[turn];
        piece *earlier = &pieces[turn ^ 1];
        if (stager->pieces_left > 0) {
            take_piece(stager, fresh);
        } else if (!earlier->owner) {
            pthread_cond_wait(&stager->work, &stager->lock);
            continue;
        }
        pthread_mutex_unlock(&stager->lock);
        if (fresh->owner) {
            begin_piece(stager->device, fresh);
        }
        if (earlier->owner) {
            end_piece(stager, earlier);
        }
        pthread_mutex_lock(&stager->lock);
    }
    pthread_mutex_unlock(&stager->lock);
}

/* Leaves cores for the device's thread and the core, and shares the rest among the devices. */
static unsigned thread_limit(const cwi_cl_device *device)
{
    const cwi_backend *backend = &device->backend->public;
    unsigned sharers = 1;
    for (unsigned other = 0; other < backend->device_count; other++) {
        const cw_device *facts = &backend->devices[other];
        sharers += facts != device->facts && facts->stages &&
                   facts->info.numa_node == device->facts->info.numa_node;
    }
    unsigned cores = CWI_MAX(cwi_cl_near_core_count(device), 2) - 2;
    return CWI_MIN(CWI_MAX(cores / sharers, 2), MOST_THREADS);
}

cwi_cl_stager *cwi_cl_stager_open(cwi_cl_device *device)
{
    cwi_cl_stager *stager = cwi_alloc(1, sizeof *stager);
    if (stager) {
        *stager = (cwi_cl_stager){.device = device,
                                  .most_threads = thread_limit(device),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .work = PTHREAD_COND_INITIALIZER};
    }
    return stager;
}

/* Threads, and the memory that they pin, come only when there are pieces for them. */
static void add_threads(cwi_cl_stager *stager, size_t wanted)
{
    while (stager->thread_count < CWI_MIN(wanted, stager->most_threads)) {
        cwi_buffer *chunks = &stager->chunks[stager->thread_count];
        chunks->bytes = 2 * (size_t)CHUNK_BYTES;
        if (!cwi_cl_allocate_pinned(stager->device, chunks)) {
            return;
        }
        /* Whichever thread claims these chunks must see them. */
        pthread_mutex_lock(&stager->lock);
        int failure = uv_thread_create(&stager->threads[stager->thread_count], work, stager);
        pthread_mutex_unlock(&stager->lock);
        if (failure) {
            cwi_cl_free_pinned(chunks);
            return;
        }
        stager->thread_count++;
    }
}

bool cwi_cl_stage(cwi_cl_stager *stager, cwi_command *command)
{
    cwi_cl_device *device = stager->device;
    job *own = cwi_alloc(1, sizeof *own);
    if (!own) {
        return false;
    }
    *own = (job){.command = command, .copy = cwi_cl_copy_of(&command->transfer)};
    plan_pieces(own);
    size_t pieces = own->unfinished;
    size_t direction = own->copy.to.host != NULL;
    cl_int code = cwi_cl_need_queue(device, &stager->queues[direction], false);
    add_threads(stager, 1);
    if (code != CL_SUCCESS || stager->thread_count == 0) {
        if (code != CL_SUCCESS) {
            cwi_cl_lose(device, "making a queue", code);
        }
        free(own);
        return false;
    }
    pthread_mutex_lock(&stager->lock);
    cwi_list_append(&stager->jobs[direction], &own->link);
    stager->pieces_left += pieces;
    size_t waiting = stager->pieces_left;
    for (size_t i = 0; i < CWI_MIN(pieces, stager->thread_count); i++) {
        pthread_cond_signal(&stager->work);
    }
    pthread_mutex_unlock(&stager->lock);
    add_threads(stager, waiting);
    return true;
}

void cwi_cl_stager_close(cwi_cl_stager *stager)
{
    if (!stager) {
        return;
    }
    pthread_mutex_lock(&stager->lock);
    stager->closing = true;
    pthread_cond_broadcast(&stager->work);
    pthread_mutex_unlock(&stager->lock);
    for (unsigned i = 0; i < stager->thread_count; i++) {
        uv_thread_join(&stager->threads[i]);
    }
    cwi_cl_enter(&stager->device->quirks);
    for (unsigned i = 0; i < stager->thread_count; i++) {
        cwi_cl_free_pinned(&stager->chunks[i]);
    }
    for (size_t direction = 0; direction < DIRECTIONS; direction++) {
        cwi_cl_release_queue(stager->device, stager->queues[direction]);
    }
    cwi_cl_leave(&stager->device->quirks);
    free(stager);
}
