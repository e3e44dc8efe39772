/* Keeps track of which objects are alive, and in which context. */
#include "ledger.h"

#include <pthread.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct context {
    size_t members; /* its objects, and itself */
    size_t bytes;
    bool lost;
    bool fails_later;
} context;

typedef struct record {
    const void *object;
    context *home;
    size_t references;
    size_t bytes;
    bool failed;
    const void *queue; /* of an event */
    size_t flushes;    /* of a queue; for an event, those of its queue before it */
    bool unprofiled;
} record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *records;
static size_t live_count;
static size_t misuse_count;

static int compare(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const record *)a)->object;
    uintptr_t second = (uintptr_t)((const record *)b)->object;
    return (first > second) - (first < second);
}

static record *find(const void *object)
{
    record *const *found = tfind(&(record){.object = object}, &records, compare);
    return found ? *found : NULL;
}

bool ledger_add(const void *object, const void *relative, size_t bytes, size_t limit)
{
    pthread_mutex_lock(&lock);
    const record *kin = find(relative);
    bool fits = !kin || kin->home->bytes + bytes <= limit;
    if (fits) {
        record *added = malloc(sizeof *added);
        context *home = kin ? kin->home : calloc(1, sizeof *home);
        if (!added || !home) {
            abort();
        }
        *added = (record){.object = object, .home = home, .references = 1, .bytes = bytes};
        home->members++;
        home->bytes += bytes;
        live_count++;
        tsearch(added, &records, compare);
    }
    pthread_mutex_unlock(&lock);
    return fits;
}

void ledger_retain(const void *object)
{
    pthread_mutex_lock(&lock);
    record *found = find(object);
    if (found) {
        found->references++;
    }
    misuse_count += !found;
    pthread_mutex_unlock(&lock);
}

void ledger_release(const void *object)
{
    pthread_mutex_lock(&lock);
    record *found = find(object);
    misuse_count += !found;
    if (found && --found->references == 0) {
        tdelete(found, &records, compare);
        found->home->bytes -= found->bytes;
        if (--found->home->members == 0) {
            free(found->home);
        }
        free(found);
        live_count--;
    }
    pthread_mutex_unlock(&lock);
}

static bool check(const void *object, const void *relative, bool may_be_unknown)
{
    pthread_mutex_lock(&lock);
    const record *found = find(object);
    const record *kin = find(relative);
    bool sound = kin && (found ? found->home == kin->home : may_be_unknown);
    misuse_count += !sound;
    pthread_mutex_unlock(&lock);
    return sound;
}

bool ledger_belongs(const void *object, const void *relative)
{
    return check(object, relative, object == NULL);
}

bool ledger_may_pass(const void *value, const void *kernel)
{
    return check(value, kernel, true);
}

/* Reads the object's flag, or its context's, after raising it if asked to. */
static bool flag(const void *object, bool of_context, bool raise)
{
    pthread_mutex_lock(&lock);
    record *found = find(object);
    bool raised = false;
    if (found) {
        bool *own = of_context ? &found->home->lost : &found->failed;
        raised = *own = *own || raise;
    }
    pthread_mutex_unlock(&lock);
    return raised;
}

void ledger_fail(const void *event)
{
    flag(event, false, true);
}

void ledger_lose(const void *relative)
{
    flag(relative, true, true);
}

bool ledger_has_failed(const void *event)
{
    return flag(event, false, false);
}

bool ledger_is_lost(const void *relative)
{
    return flag(relative, true, false);
}

void ledger_enqueue(const void *event, const void *queue)
{
    pthread_mutex_lock(&lock);
    record *found = find(event);
    const record *owner = find(queue);
    if (found && owner) {
        found->queue = queue;
        found->flushes = owner->flushes;
        found->unprofiled = owner->unprofiled;
        found->failed = owner->home->fails_later;
    }
    pthread_mutex_unlock(&lock);
}

#define CHANGE(object, change)                                                                     \
    do {                                                                                           \
        pthread_mutex_lock(&lock);                                                                 \
        record *found = find(object);                                                              \
        if (found) {                                                                               \
            (found->change);                                                                       \
        }                                                                                          \
        pthread_mutex_unlock(&lock);                                                               \
    } while (0)

void ledger_flush(const void *queue)
{
    CHANGE(queue, flushes++);
}

void ledger_set_profiling(const void *queue, bool on)
{
    CHANGE(queue, unprofiled = !on);
}

void ledger_fail_later(const void *relative)
{
    CHANGE(relative, home->fails_later = true);
}

bool ledger_may_await(const void *event, const void *queue)
{
    pthread_mutex_lock(&lock);
    const record *found = find(event);
    const record *owner = found && found->queue != queue ? find(found->queue) : NULL;
    bool sound = !owner || owner->flushes > found->flushes || owner->home->lost;
    misuse_count += !sound;
    pthread_mutex_unlock(&lock);
    return sound;
}

bool ledger_has_times(const void *event)
{
    pthread_mutex_lock(&lock);
    const record *found = find(event);
    bool sound = !found || !found->unprofiled;
    misuse_count += !sound;
    pthread_mutex_unlock(&lock);
    return sound;
}

void ledger_count(size_t *live, size_t *misused)
{
    pthread_mutex_lock(&lock);
    *live = live_count;
    *misused = misuse_count;
    pthread_mutex_unlock(&lock);
}

void ledger_forget_misuse(void)
{
    pthread_mutex_lock(&lock);
    misuse_count = 0;
    pthread_mutex_unlock(&lock);
}
