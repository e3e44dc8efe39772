/* Hands a runtime's records to the thread that writes its trace.
 *
 * There are two batches: callers fill one while the thread writes the other. A caller waits only
 * if the disk is a whole batch behind, so no record is dropped and memory stays bounded. */
#include "trace/record.h"

#include "trace/format.h"
#include "trace/write/export.h"

#include <errno.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

enum {
    BATCH_BYTES = 4 << 20,
    WAKE_BYTES = 256 << 10,   /* a batch is taken once it holds this much ... */
    LINGER_NS = 50 * 1000000, /* ... or is this old, which is all that a crash can lose */
    FLUSH_BYTES = 64 << 10
};

/* In a batch, each is followed by the arrays and strings that it points to. */
typedef struct entry {
    size_t size;
    bool is_command;
    uint64_t thread; /* that added a mark */
    union {
        cwi_trace_command command;
        cwi_trace_mark mark;
    };
} entry;

typedef struct open_item {
    uint64_t thread;
    uint64_t number;
} open_item;

typedef struct batch {
    char *bytes;
    size_t used;
    size_t capacity;
} batch;

struct cwi_trace {
    uv_mutex_t lock;
    uv_cond_t changed;
    batch filling;
    bool urgent; /* take the batch without lingering */
    bool closing;
    bool dropped; /* there was no memory for a record */

    /* The callers' own. */
    CWI_ARRAY(open_item) items;
    uint64_t last_item;

    /* The thread's own, while it runs. */
    uv_thread_t thread;
    batch writing;
    cwi_exporter *exporter;
    cwi_text text;
    FILE *file;
    bool can_rewrite; /* it is a regular file */
    char *path;
    int failure; /* the first errno value */
};

/* ---- The thread ---- */

/* Each write ends the JSON, and the next begins over that ending. So other viewers too can open
 * what a crash leaves. */
static int write_provisionally(cwi_trace *trace)
{
    static const char ending[] = "\n],\"" CWI_CUT_SHORT_KEY "\":true}\n";
    cwi_text_add(&trace->text, ending);
    int failure = cwi_text_flush(&trace->text, trace->file);
    return failure == 0 && fseeko(trace->file, -(off_t)strlen(ending), SEEK_CUR) != 0 ? errno
                                                                                      : failure;
}

/* The true ending is the shorter one. */
static int write_last(cwi_trace *trace)
{
    return ftruncate(fileno(trace->file), ftello(trace->file)) != 0
               ? errno
               : cwi_text_flush(&trace->text, trace->file);
}

/* After a failure nothing more is written: the file then opens as one that was cut short. */
static void flush(cwi_trace *trace)
{
    if (trace->failure == 0 && trace->file) {
        trace->failure = !trace->can_rewrite ? cwi_text_flush(&trace->text, trace->file)
                         : trace->exporter   ? write_provisionally(trace)
                                             : write_last(trace);
    }
    trace->text.bytes.count = 0;
}

static int compare_ids(const void *left, const void *right)
{
    return cwi_compare(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* A command may follow another through several of its arguments. */
static void drop_repeated_dependencies(entry *recorded)
{
    uint64_t *ids = (uint64_t *)(recorded + 1);
    size_t kept = 0;
    qsort(ids, recorded->command.after_count, sizeof *ids, compare_ids);
    for (size_t i = 0; i < recorded->command.after_count; i++) {
        if (kept == 0 || ids[i] != ids[kept - 1]) {
            ids[kept++] = ids[i];
        }
    }
    recorded->command.after_count = kept;
}

static void write_batch(cwi_trace *trace)
{
    size_t offset = 0;
    while (offset < trace->writing.used && trace->failure == 0) {
        entry *next = (void *)(trace->writing.bytes + offset);
        if (next->is_command) {
            drop_repeated_dependencies(next);
            cwi_export_command(trace->exporter, &next->command);
        } else {
            cwi_export_mark(trace->exporter, next->thread, &next->mark);
        }
        if (trace->text.bytes.count >= FLUSH_BYTES) {
            flush(trace);
        }
        offset += next->size;
    }
    flush(trace);
    trace->writing.used = 0;
}

/* Sleeps until there is a batch worth writing. Returns false if it is the last. */
static bool take_batch(cwi_trace *trace)
{
    uv_mutex_lock(&trace->lock);
    while (trace->filling.used == 0 && !trace->closing) {
        uv_cond_wait(&trace->changed, &trace->lock);
    }
    if (!trace->urgent && !trace->closing) {
        (void)uv_cond_timedwait(&trace->changed, &trace->lock, LINGER_NS);
    }
    batch full = trace->filling;
    trace->filling = trace->writing;
    trace->writing = full;
    trace->urgent = false;
    bool more = !trace->closing;
    uv_cond_broadcast(&trace->changed);
    uv_mutex_unlock(&trace->lock);
    return more;
}

static void write_until_closed(void *argument)
{
    cwi_trace *trace = argument;

    /* A closed pipe or a limit on file sizes must fail the trace, not end the process. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    for (bool more = true; more;) {
        more = take_batch(trace);
        write_batch(trace);
    }
    cwi_export_end(trace->exporter);
    trace->exporter = NULL;
    flush(trace);
}

/* ---- Records ---- */

/* With the lock held. A batch grows only while it is empty, as its entries point into it. */
static bool make_room(cwi_trace *trace, size_t size)
{
    while (trace->filling.used > 0 && trace->filling.capacity - trace->filling.used < size) {
        trace->urgent = true;
        uv_cond_broadcast(&trace->changed);
        uv_cond_wait(&trace->changed, &trace->lock);
    }
    if (trace->filling.capacity < size) {
        size_t capacity = CWI_MAX(size, BATCH_BYTES);
        char *bytes = cwi_realloc(trace->filling.bytes, capacity, 1);
        if (!bytes) {
            return false;
        }
        trace->filling = (batch){.bytes = bytes, .capacity = capacity};
    }
    return true;
}

/* Lays out what an entry points to. Without `start`, it only measures. */
typedef struct packer {
    char *start;
    size_t size;
} packer;

static void *pack(packer *into, const void *bytes, size_t count)
{
    void *copy = into->start && count > 0 ? memcpy(into->start + into->size, bytes, count) : NULL;
    into->size += count;
    return copy;
}

static const char *pack_text(packer *into, const char *text)
{
    return text ? pack(into, text, strlen(text) + 1) : NULL;
}

/* Returns the size of the whole entry. */
static size_t pack_entry(const entry *from, char *start)
{
    packer into = {start, sizeof *from};
    entry copy = *from;
    if (from->is_command) {
        const cwi_trace_command *own = &from->command;
        copy.command.after = pack(&into, own->after, own->after_count * sizeof *own->after);
        cwi_trace_use *uses = pack(&into, own->uses, own->use_count * sizeof *own->uses);
        cwi_trace_member *members =
            pack(&into, own->members, own->member_count * sizeof *own->members);
        for (size_t i = 0; i < own->member_count; i++) {
            const char *task = pack_text(&into, own->members[i].task);
            const char *kernel = pack_text(&into, own->members[i].kernel);
            if (members) {
                members[i] = (cwi_trace_member){task, kernel};
            }
        }
        for (size_t i = 0; i < own->use_count; i++) {
            const char *name = pack_text(&into, own->uses[i].data);
            if (uses) {
                uses[i].data = name;
            }
        }
        copy.command.uses = uses;
        copy.command.members = members;
        copy.command.task = pack_text(&into, own->task);
        copy.command.failure = pack_text(&into, own->failure);
        copy.command.kernel = pack_text(&into, own->kernel);
        copy.command.data = pack_text(&into, own->data);
    } else {
        copy.mark.category = pack_text(&into, from->mark.category);
        copy.mark.text = pack_text(&into, from->mark.text);
    }
    copy.size = into.size + -into.size % alignof(entry);
    if (start) {
        memcpy(start, &copy, sizeof copy);
    }
    return copy.size;
}

static void add_entry(cwi_trace *trace, const entry *added)
{
    size_t size = pack_entry(added, NULL);
    uv_mutex_lock(&trace->lock);
    if (make_room(trace, size)) {
        bool first = trace->filling.used == 0;
        trace->filling.used += pack_entry(added, trace->filling.bytes + trace->filling.used);
        bool urgent = trace->filling.used >= WAKE_BYTES;
        if (first || urgent != trace->urgent) {
            trace->urgent = urgent;
            uv_cond_broadcast(&trace->changed);
        }
    } else {
        trace->dropped = true;
    }
    uv_mutex_unlock(&trace->lock);
}

void cwi_trace_add_command(cwi_trace *trace, const cwi_trace_command *command)
{
    add_entry(trace, &(entry){.is_command = true, .command = *command});
}

static uint64_t this_thread(void)
{
    return (uintptr_t)uv_thread_self();
}

static open_item *find_item(const cwi_trace *trace)
{
    for (size_t i = 0; i < trace->items.count; i++) {
        if (trace->items.items[i].thread == this_thread()) {
            return &trace->items.items[i];
        }
    }
    return NULL;
}

uint64_t cwi_trace_item(const cwi_trace *trace)
{
    const open_item *item = find_item(trace);
    return item ? item->number : 0;
}

/* An item that began before the trace did is not known here. */
static void end_item(cwi_trace *trace, cwi_trace_mark mark)
{
    open_item *item = find_item(trace);
    if (item) {
        mark.item = item->number;
        add_entry(trace, &(entry){.thread = this_thread(), .mark = mark});
        *item = trace->items.items[--trace->items.count];
    }
}

void cwi_trace_add_mark(cwi_trace *trace, cwi_trace_mark mark)
{
    if (mark.kind == CWI_MARK_ITEM_END) {
        end_item(trace, mark);
        return;
    }
    if (mark.kind == CWI_MARK_ITEM_BEGIN) {
        end_item(trace, (cwi_trace_mark){CWI_MARK_ITEM_END, .end = mark.end});
        mark.item = ++trace->last_item;
        trace->dropped |= !CWI_PUSH(trace->items, (open_item){this_thread(), mark.item});
    } else if (mark.kind == CWI_MARK_SPAN) {
        mark.item = cwi_trace_item(trace);
    }
    add_entry(trace, &(entry){.thread = this_thread(), .mark = mark});
}

/* ---- Opening and closing ---- */

/* Unbuffered, so that a text and its ending are one write. */
static void open_file(cwi_trace *trace)
{
    struct stat status;
    trace->file = fopen(trace->path, "we");
    trace->failure = trace->file ? 0 : errno;
    trace->can_rewrite = trace->file && setvbuf(trace->file, NULL, _IONBF, 0) == 0 &&
                         fstat(fileno(trace->file), &status) == 0 && S_ISREG(status.st_mode);
}

static bool start_thread(cwi_trace *trace)
{
    if (uv_mutex_init(&trace->lock) != 0) {
        return false;
    }
    if (uv_cond_init(&trace->changed) == 0) {
        if (uv_thread_create(&trace->thread, write_until_closed, trace) == 0) {
            return true;
        }
        uv_cond_destroy(&trace->changed);
    }
    uv_mutex_destroy(&trace->lock);
    return false;
}

/* Closes the file, reports the first failure as `status`, and frees the trace. */
static cw_status finish(cwi_trace *trace, cw_status status, cwi_error *error)
{
    cwi_export_end(trace->exporter);
    if (trace->file && fclose(trace->file) != 0 && trace->failure == 0) {
        trace->failure = errno;
    }
    int failure = trace->failure == 0 && trace->dropped ? ENOMEM : trace->failure;
    if (failure != 0) {
        cwi_fail(error, status, "cannot write the trace %s: %s", trace->path, strerror(failure));
    }
    cwi_text_free(&trace->text);
    free(trace->filling.bytes);
    free(trace->writing.bytes);
    free(trace->items.items);
    free(trace->path);
    free(trace);
    return failure != 0 ? status : CW_OK;
}

cwi_trace *cwi_trace_open(const char *path, const cw_device_info *const *devices, size_t count,
                          bool simulated, cwi_error *error)
{
    cwi_trace *trace = cwi_alloc(1, sizeof *trace);
    if (!trace || !(trace->path = cwi_strdup(path))) {
        free(trace);
        cwi_fail_memory(error);
        return NULL;
    }
    open_file(trace);
    trace->exporter = cwi_export_begin(&trace->text, devices, count, simulated);
    flush(trace);
    if (trace->failure == 0 && !start_thread(trace)) {
        trace->failure = ENOMEM;
    }
    if (trace->failure != 0) {
        finish(trace, trace->failure == ENOMEM ? CW_ERROR_NO_MEMORY : CW_ERROR_FILE, error);
        return NULL;
    }
    return trace;
}

cw_status cwi_trace_close(cwi_trace *trace, cwi_error *error)
{
    uv_mutex_lock(&trace->lock);
    trace->closing = true;
    uv_cond_broadcast(&trace->changed);
    uv_mutex_unlock(&trace->lock);
    (void)uv_thread_join(&trace->thread);
    uv_cond_destroy(&trace->changed);
    uv_mutex_destroy(&trace->lock);
    return finish(trace, CW_ERROR_FILE, error);
}
