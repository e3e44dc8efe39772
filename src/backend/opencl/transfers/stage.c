/* Carries large copies of unpinned memory, files and padded images through small pinned chunks.
 *
 * One thread cannot move memory as fast as the link, so several pack and unpack the pieces. Only
 * one of them at a time calls the driver, and the others never wait for it: threads that meet in
 * the driver put each other to sleep, for longer than a piece takes. */
#include "backend/opencl/transfers/stage.h"

#include "backend/opencl/devices/locality.h"
#include "backend/opencl/transfers/cutter.h"
#include "backend/opencl/transfers/file_copy.h"
#include "backend/opencl/transfers/memory.h"
#include "backend/queue.h"
#include "base/futex.h"
#include "base/list.h"

#include <math.h>
#include <uv.h>

enum { UP, DOWN, DIRECTIONS };
enum { MOST_THREADS = 14, CHUNKS_A_THREAD = 2 /* in each direction */ };
enum { CHUNK_BYTES = 1 << 20 };

/* A short copy is cut finer, to share it among the threads; below this the driver's cost rules. */
enum { PIECES_A_THREAD = 3, PAGE_BYTES = 4096, SMALLEST_PIECE_BYTES = 128 << 10 };

/* Copies come in bursts, and waking a thread takes as long as a small piece does. */
static const double LINGER_SECONDS = 200e-6;
static const double SLOW_POLL_SECONDS = 50e-6;

typedef struct job {
    cwi_link link;
    cwi_command *command;
    cwi_cl_cutter cutter;
    size_t unfinished; /* pieces */
    bool has_begun;
    const struct cwi_file *file; /* if the host's end is one */
    char *memory;                /* the device's end, if the file needs no driver to reach it */
} job;

/* A chunk, and what it is being used for. */
typedef struct piece {
    cwi_link link;
    char *chunk;
    job *owner;
    cwi_cl_copy copy;
    cwi_cl_enqueue enqueue;
    unsigned direction;
    bool is_void; /* its copy was cancelled, or failed */
} piece;

struct cwi_cl_stager {
    cwi_cl_device *device;
    cl_command_queue queues[DIRECTIONS];
    unsigned most_threads;
    unsigned thread_count;
    uv_thread_t threads[MOST_THREADS];
    cwi_buffer memories[MOST_THREADS];
    piece pieces[MOST_THREADS][DIRECTIONS * CHUNKS_A_THREAD];

    atomic_bool lock;          /* for the lists that follow, and for the jobs */
    cwi_list jobs[DIRECTIONS]; /* those with pieces left to cut */
    cwi_list spare[DIRECTIONS];
    cwi_list packed;  /* uploads, to be enqueued */
    cwi_list arrived; /* downloads, to be unpacked */

    atomic_bool is_driven;         /* by the thread that alone uses the next list */
    cwi_list enqueued[DIRECTIONS]; /* in the order of their queues */
    atomic_size_t under_way;       /* the pieces in those, or on their way there */

    atomic_size_t open_jobs;
    atomic_uint news; /* counts the times that there was new work for threads, which sleep on it */
    atomic_uint sleepers;
    atomic_bool has_poller;
    atomic_bool closing;
};

static void announce(cwi_cl_stager *stager, size_t pieces)
{
    stager->news++;
    if (stager->sleepers) {
        cwi_futex_wake(&stager->news, (int)CWI_MIN(pieces, MOST_THREADS));
    }
}

static piece *take_from(cwi_cl_stager *stager, cwi_list *list)
{
    cwi_spin_lock(&stager->lock);
    piece *taken = CWI_MEMBER(cwi_list_take(list), piece, link);
    cwi_spin_unlock(&stager->lock);
    return taken;
}

static void put_on(cwi_cl_stager *stager, cwi_list *list, piece *own)
{
    cwi_spin_lock(&stager->lock);
    cwi_list_append(list, &own->link);
    cwi_spin_unlock(&stager->lock);
}

/* The next piece of the first job, if there is one and a chunk for it. */
static piece *cut_piece(cwi_cl_stager *stager, unsigned direction)
{
    cwi_spin_lock(&stager->lock);
    job *own = CWI_MEMBER(stager->jobs[direction].first, job, link);
    piece *next = own ? CWI_MEMBER(cwi_list_take(&stager->spare[direction]), piece, link) : NULL;
    if (next) {
        cwi_command *command = own->command;
        if (!own->has_begun) {
            own->has_begun = true;
            command->outcome.status = cwi_is_halted(command) ? CW_CANCELLED : CW_OK;
            command->start = command->timed ? cwi_wall_seconds() : 0;
        }
        next->owner = own;
        next->copy = cwi_cl_cut_next(&own->cutter);
        next->is_void = command->outcome.status != CW_OK;
        if (own->cutter.left == 0) {
            cwi_list_take(&stager->jobs[direction]);
        }
    }
    cwi_spin_unlock(&stager->lock);
    return next;
}

/* Gives the chunk back, and adds the command to `finished` if this was its last piece. */
static void end_piece(cwi_cl_stager *stager, piece *own, cwi_command_queue *finished)
{
    job *owner = own->owner;
    cwi_spin_lock(&stager->lock);
    bool is_last = --owner->unfinished == 0;
    bool is_wanted = stager->jobs[own->direction].first != NULL;
    cwi_list_append(&stager->spare[own->direction], &own->link);
    cwi_spin_unlock(&stager->lock);
    if (is_wanted) {
        announce(stager, 1);
    }
    if (!is_last) {
        return;
    }
    cwi_command *command = owner->command;
    free(owner);
    stager->open_jobs--;
    if (atomic_load(&stager->device->lost)) {
        cwi_cl_fail_lost(stager->device, &command->outcome, CW_ERROR_DEVICE_LOST);
    }
    bool is_timed = command->timed && command->outcome.status == CW_OK;
    command->end = is_timed ? cwi_wall_seconds() : 0;
    command->start = is_timed ? command->start : 0;
    cwi_commands_push(finished, command);
}

static void report(const cwi_cl_stager *stager, const cwi_command_queue *finished)
{
    const cwi_backend *backend = &stager->device->backend->public;
    if (finished->first) {
        backend->report(backend->receiver, finished->first, stager->open_jobs == 0);
    }
}

/* ---- The thread that drives ---- */

static void enqueue_piece(cwi_cl_stager *stager, piece *own)
{
    cwi_cl_device *device = stager->device;
    own->enqueue = (cwi_cl_enqueue){
        .device = device, .queue = stager->queues[own->direction], .wants_events = true};
    cwi_list_append(&stager->enqueued[own->direction], &own->link);
    if (own->is_void || atomic_load(&device->lost)) {
        return;
    }
    cl_int code = cwi_cl_enqueue_packed(&own->enqueue, &own->copy, own->chunk);
    if (code == CL_SUCCESS) {
        code = clFlush(own->enqueue.queue);
    }
    if (code != CL_SUCCESS) {
        cwi_cl_lose(device, "a copy", code);
    }
}

/* Passes on the first piece of a queue if the driver has done with it. */
static bool collect(cwi_cl_stager *stager, unsigned direction, cwi_command_queue *finished)
{
    piece *own = CWI_MEMBER(stager->enqueued[direction].first, piece, link);
    if (!own || (own->enqueue.events.last && !atomic_load(&stager->device->lost) &&
                 cwi_cl_status(&own->enqueue.events) > 0)) {
        return false;
    }
    cwi_list_take(&stager->enqueued[direction]);
    own->is_void |= !cwi_cl_finish(&own->enqueue);
    stager->under_way--;
    if (direction == UP) {
        end_piece(stager, own, finished);
    } else {
        put_on(stager, &stager->arrived, own);
        announce(stager, 1);
    }
    return true;
}

/* Does all that there is for the driver to do, unless another thread is at it. */
static bool drive(cwi_cl_stager *stager, cwi_command_queue *finished)
{
    if (stager->is_driven || atomic_exchange(&stager->is_driven, true)) {
        return false;
    }
    cwi_cl_enter(&stager->device->quirks);
    bool did_any = false;
    for (bool did = true; did && !finished->first; did_any |= did) {
        piece *next[DIRECTIONS] = {take_from(stager, &stager->packed), cut_piece(stager, DOWN)};
        stager->under_way += next[DOWN] != NULL;
        did = false;
        for (unsigned direction = 0; direction < DIRECTIONS; direction++) {
            if (next[direction]) {
                enqueue_piece(stager, next[direction]);
            }
            did |= collect(stager, direction, finished) || next[direction];
        }
    }
    cwi_cl_leave(&stager->device->quirks);
    stager->is_driven = false;
    return did_any;
}

/* ---- All threads ---- */

/* A failure is the whole copy's, whose further pieces are then void. */
static void move_file_piece(cwi_cl_stager *stager, piece *own)
{
    const job *owner = own->owner;
    cwi_error error = {0};
    cw_status status = owner->memory
                           ? cwi_cl_file_directly(owner->file, &own->copy, owner->memory, &error)
                           : cwi_cl_file_through(owner->file, &own->copy, own->chunk, &error);
    if (status != CW_OK) {
        own->is_void = true;
        cwi_spin_lock(&stager->lock);
        cwi_fail_from(&owner->command->outcome, &error);
        cwi_spin_unlock(&stager->lock);
        cwi_error_clear(&error);
    }
}

/* The directions take turns, so that both halves of the link stay busy. */
static bool move_piece(cwi_cl_stager *stager, unsigned direction, cwi_command_queue *finished)
{
    piece *own = direction == UP ? cut_piece(stager, UP) : take_from(stager, &stager->arrived);
    if (own && !own->is_void && own->owner->file) {
        move_file_piece(stager, own);
    } else if (own && !own->is_void) {
        (direction == UP ? cwi_cl_pack_copy : cwi_cl_unpack_copy)(&own->copy, own->chunk);
    }
    if (own && direction == UP && !own->owner->memory) {
        stager->under_way++;
        put_on(stager, &stager->packed, own);
    } else if (own) {
        end_piece(stager, own, finished);
    }
    return own != NULL;
}

/* Returns when there may be work. While pieces are under way, one thread keeps asking. */
static void wait_for_news(cwi_cl_stager *stager, unsigned known, double idle_since, bool *polls)
{
    /* A device that computes on the host's cores needs them more. */
    double awake_until = stager->device->shares_host_memory ? 0 : idle_since + LINGER_SECONDS;
    if (*polls && !stager->under_way) {
        stager->has_poller = false;
        *polls = false;
    }
    *polls = *polls || (stager->under_way && !atomic_exchange(&stager->has_poller, true));
    while (cwi_wall_seconds() < awake_until) {
        if (*polls || stager->news != known) {
            return;
        }
    }
    stager->sleepers++;
    cwi_futex_wait(&stager->news, known, *polls ? SLOW_POLL_SECONDS : INFINITY);
    stager->sleepers--;
}

static void work(void *argument)
{
    cwi_cl_stager *stager = argument;
    cwi_cl_bind_near(stager->device);
    double idle_since = 0;
    bool polls = false;
    for (unsigned turn = 0, known; known = stager->news, !stager->closing; turn ^= 1) {
        cwi_command_queue finished = {0};
        bool did = drive(stager, &finished);
        if (polls && did) {
            /* It may be away for a while now. */
            stager->has_poller = polls = false;
        }
        did |= !finished.first &&
               (move_piece(stager, turn, &finished) || move_piece(stager, turn ^ 1, &finished));
        report(stager, &finished);
        if (did) {
            idle_since = cwi_wall_seconds();
        } else {
            wait_for_news(stager, known, idle_since, &polls);
        }
    }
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
        stager->device = device;
        stager->most_threads = thread_limit(device);
    }
    return stager;
}

/* Each thread brings some chunks, which all of them share. */
static bool add_thread(cwi_cl_stager *stager)
{
    unsigned number = stager->thread_count;
    if (number == stager->most_threads) {
        return false;
    }
    cwi_buffer *memory = &stager->memories[number];
    memory->bytes = (size_t)DIRECTIONS * CHUNKS_A_THREAD * CHUNK_BYTES;
    if (!cwi_cl_allocate_pinned(stager->device, memory)) {
        return false;
    }
    if (uv_thread_create(&stager->threads[number], work, stager) != 0) {
        cwi_cl_free_pinned(memory);
        return false;
    }
    stager->thread_count++;
    for (unsigned i = 0; i < DIRECTIONS * CHUNKS_A_THREAD; i++) {
        piece *own = &stager->pieces[number][i];
        *own = (piece){.chunk = (char *)memory->host + (size_t)i * CHUNK_BYTES,
                       .direction = i % DIRECTIONS};
        put_on(stager, &stager->spare[own->direction], own);
    }
    announce(stager, 1);
    return true;
}

bool cwi_cl_stager_help(cwi_cl_stager *stager)
{
    if (stager->open_jobs == 0 || stager->device->shares_host_memory) {
        return false;
    }
    cwi_command_queue finished = {0};
    unsigned known = stager->news;
    bool did = drive(stager, &finished);
    report(stager, &finished);
    /* The caller may not come back, so one of the threads has to be watching, and to see to what
     * they left to the caller meanwhile. */
    if (stager->under_way ? did && !stager->has_poller : stager->news != known) {
        announce(stager, 1);
    }
    return true;
}

bool cwi_cl_stager_prepare(cwi_cl_stager *stager)
{
    return cwi_cl_need_queue(stager->device, &stager->queues[UP], false) == CL_SUCCESS &&
           cwi_cl_need_queue(stager->device, &stager->queues[DOWN], false) == CL_SUCCESS &&
           add_thread(stager);
}

bool cwi_cl_stage(cwi_cl_stager *stager, cwi_command *command)
{
    cwi_cl_copy copy = cwi_cl_copy_of(&command->transfer);
    const cwi_buffer *from = command->transfer.from.buffer;
    const cwi_buffer *to = command->transfer.to.buffer;
    const struct cwi_file *file = copy.to.host ? to->file : from->file;
    char *memory = !file ? NULL : copy.to.host ? from->host : to->host;
    /* What needs no driver starts with the threads, as uploads do. */
    unsigned direction = copy.to.host && !memory ? DOWN : UP;
    cl_int code = cwi_cl_need_queue(stager->device, &stager->queues[direction], false);
    if (code != CL_SUCCESS) {
        cwi_cl_lose(stager->device, "making a queue", code);
        return false;
    }
    job *own = stager->thread_count || add_thread(stager) ? cwi_alloc(1, sizeof *own) : NULL;
    if (!own) {
        return false;
    }
    size_t share = cwi_cl_copy_bytes(&copy) / PIECES_A_THREAD / stager->most_threads;
    share = CWI_MIN(CWI_MAX(share / PAGE_BYTES * PAGE_BYTES, SMALLEST_PIECE_BYTES), CHUNK_BYTES);
    *own = (job){.command = command,
                 .cutter = cwi_cl_cutter_of(&copy, share),
                 .file = file,
                 .memory = memory};
    size_t pieces = own->unfinished = own->cutter.left;
    stager->open_jobs++;
    cwi_spin_lock(&stager->lock);
    cwi_list_append(&stager->jobs[direction], &own->link);
    cwi_spin_unlock(&stager->lock);
    announce(stager, direction == UP ? pieces : CWI_MAX(pieces / 2, 1));
    while (stager->thread_count < pieces && add_thread(stager)) {
    }
    return true;
}

void cwi_cl_stager_close(cwi_cl_stager *stager)
{
    if (!stager) {
        return;
    }
    stager->closing = true;
    announce(stager, MOST_THREADS);
    for (unsigned i = 0; i < stager->thread_count; i++) {
        uv_thread_join(&stager->threads[i]);
    }
    cwi_cl_enter(&stager->device->quirks);
    for (unsigned i = 0; i < stager->thread_count; i++) {
        cwi_cl_free_pinned(&stager->memories[i]);
    }
    for (size_t direction = 0; direction < DIRECTIONS; direction++) {
        cwi_cl_release_queue(stager->device, stager->queues[direction]);
    }
    cwi_cl_leave(&stager->device->quirks);
    free(stager);
}
