/* The threads that work on items, one item each at a time. */
#include "batch/workers.h"

#include <stdlib.h>
#include <uv.h>

struct workers {
    item_rules rules;
    uv_thread_t *threads;
    size_t window;
    size_t byte_limit; /* for the data of all items in memory; one item may exceed it alone */

    uv_mutex_t lock;
    uv_cond_t has_work;
    uv_cond_t has_ended; /* an item */
    size_t *queue;       /* a ring of `window` positions */
    size_t given;
    size_t taken;
    size_t bytes;
    bool is_closing;
    workers_state state;
    json_t *failures;
};

typedef struct reservation {
    workers *pool;
    size_t bytes;
} reservation;

static void reserve_bytes(size_t bytes, void *user)
{
    reservation *own = user;
    workers *pool = own->pool;
    uv_mutex_lock(&pool->lock);
    while (pool->bytes && pool->bytes + bytes > pool->byte_limit) {
        uv_cond_wait(&pool->has_ended, &pool->lock);
    }
    pool->bytes += bytes;
    own->bytes = bytes;
    uv_mutex_unlock(&pool->lock);
}

/* The job passed its rehearsal, so in a batch a mistake is taken for the item's own. */
static outcome report_item(item *subject, bool is_batch_stopped)
{
    problem *trouble = &subject->trouble;
    if (is_batch_stopped && trouble->of_job) {
        return trouble->outcome;
    }
    if (subject->title && trouble->outcome != OUTCOME_DONE && !trouble->of_job) {
        trouble->outcome = trouble->outcome == OUTCOME_MISTAKE ? OUTCOME_FAILED : trouble->outcome;
        problem_prefix(trouble, "%s failed", subject->title);
    }
    return problem_report(trouble);
}

static void work_on(workers *pool, size_t position)
{
    item subject;
    reservation memory = {.pool = pool};
    bool is_skipped = process_item(&pool->rules, position, &subject, reserve_bytes, &memory);

    uv_mutex_lock(&pool->lock);
    workers_state *state = &pool->state;
    if (subject.trouble.text && subject.trouble.outcome != OUTCOME_INTERRUPTED) {
        const char *name = subject.title ? subject.title : subject.work->path;
        json_array_append_new(pool->failures, stats_failure(position, name, subject.trouble.text));
    }
    outcome result = report_item(&subject, state->worst == OUTCOME_MISTAKE);
    state->items.skipped += is_skipped;
    state->items.done += result == OUTCOME_DONE && !is_skipped;
    state->items.failed += result == OUTCOME_FAILED || result == OUTCOME_MISTAKE;
    state->worst = worse(state->worst, result);
    state->active--;
    pool->bytes -= memory.bytes;
    uv_cond_broadcast(&pool->has_ended);
    uv_mutex_unlock(&pool->lock);
    item_close(&subject);
}

static void work(void *argument)
{
    workers *pool = argument;
    uv_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        if (pool->taken == pool->given) {
            uv_cond_wait(&pool->has_work, &pool->lock);
            continue;
        }
        size_t position = pool->queue[pool->taken++ % pool->window];
        uv_mutex_unlock(&pool->lock);
        work_on(pool, position);
        uv_mutex_lock(&pool->lock);
    }
    uv_mutex_unlock(&pool->lock);
}

/* The devices' copies, and a container's other processes, need their part too. */
static size_t byte_limit(size_t host_limit)
{
    size_t memory = uv_get_total_memory();
    size_t allowed = uv_get_constrained_memory();
    size_t bytes = (allowed ? smaller(allowed, memory) : memory) / 4;
    return host_limit ? smaller(bytes, host_limit / 2) : bytes;
}

workers *workers_start(item_rules rules, size_t *window)
{
    workers *pool = allocate(1, sizeof *pool);
    *pool = (workers){
        .rules = rules,
        .failures = allocated(json_array()),
        .threads = allocate(*window, sizeof *pool->threads),
        .byte_limit = byte_limit(rules.all->host_limit),
        .queue = allocate(*window, sizeof *pool->queue),
    };
    bool is_ready = uv_mutex_init(&pool->lock) == 0 && uv_cond_init(&pool->has_work) == 0 &&
                    uv_cond_init(&pool->has_ended) == 0;
    while (is_ready && pool->window < *window &&
           uv_thread_create(&pool->threads[pool->window], work, pool) == 0) {
        pool->window++;
    }
    *window = pool->window;
    return allocated(pool->window ? pool : NULL);
}

void workers_give(workers *pool, size_t position)
{
    uv_mutex_lock(&pool->lock);
    pool->queue[pool->given++ % pool->window] = position;
    pool->state.active++;
    uv_cond_signal(&pool->has_work);
    uv_mutex_unlock(&pool->lock);
}

workers_state workers_wait(workers *pool, size_t active, double seconds)
{
    uv_mutex_lock(&pool->lock);
    if (pool->state.active == active && seconds > 0) {
        uv_cond_timedwait(&pool->has_ended, &pool->lock, (uint64_t)(seconds * 1e9));
    }
    workers_state state = pool->state;
    uv_mutex_unlock(&pool->lock);
    return state;
}

json_t *workers_failures(workers *pool)
{
    uv_mutex_lock(&pool->lock);
    json_t *copy = allocated(json_copy(pool->failures));
    uv_mutex_unlock(&pool->lock);
    return copy;
}

void workers_stop(workers *pool)
{
    uv_mutex_lock(&pool->lock);
    pool->is_closing = true;
    uv_cond_broadcast(&pool->has_work);
    uv_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->window; i++) {
        uv_thread_join(&pool->threads[i]);
    }
    uv_cond_destroy(&pool->has_work);
    uv_cond_destroy(&pool->has_ended);
    uv_mutex_destroy(&pool->lock);
    json_decref(pool->failures);
    free(pool->queue);
    free(pool->threads);
    free(pool);
}
