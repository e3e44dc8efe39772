/* The threads that work on items, one item each at a time. */
#include "batch/workers.h"

#include "batch/recover.h"
#include "batch/resume.h"
#include "support/interrupt.h"

#include <clweave/report.h>

#include <stdlib.h>
#include <uv.h>

struct workers {
    session *all;
    bool resumes;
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
};

static void reserve_bytes(workers *pool, size_t bytes)
{
    uv_mutex_lock(&pool->lock);
    while (pool->bytes && pool->bytes + bytes > pool->byte_limit) {
        uv_cond_wait(&pool->has_ended, &pool->lock);
    }
    pool->bytes += bytes;
    uv_mutex_unlock(&pool->lock);
}

/* A job that is no batch has no items: its outcome is that of the whole. */
static void trace_beginning(cw_runtime *runtime, const item *subject)
{
    if (subject->title) {
        cw_trace_begin_item(runtime, subject->title);
    }
}

static void trace_end(cw_runtime *runtime, const item *subject)
{
    const problem *trouble = &subject->trouble;
    if (subject->title) {
        cw_trace_end_item(runtime, problem_status(trouble), trouble->text);
    } else {
        cw_trace_outcome(runtime, problem_status(trouble), trouble->text);
    }
}

/* Returns whether the item was skipped, and gives the bytes that it has reserved. */
static bool run_or_skip(workers *pool, item *subject, const program_set *programs, size_t *bytes)
{
    uint64_t digest = resume_digest(subject, programs);
    if (pool->resumes && resume_is_done(subject, digest)) {
        return true;
    }
    *bytes = item_bytes(subject);
    reserve_bytes(pool, *bytes);
    trace_beginning(pool->all->runtime, subject);
    if (may_go_on(&subject->trouble) && run_with_recovery(pool->all, subject, programs)) {
        resume_record(subject, digest);
    }
    return false;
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
    program_set programs;
    size_t bytes = 0;
    bool is_skipped = false;
    if (session_open_item(pool->all, position, &subject, &programs)) {
        is_skipped = run_or_skip(pool, &subject, &programs, &bytes);
    } else {
        trace_beginning(pool->all->runtime, &subject);
    }
    trace_end(pool->all->runtime, &subject);

    uv_mutex_lock(&pool->lock);
    workers_state *state = &pool->state;
    outcome result = report_item(&subject, state->worst == OUTCOME_MISTAKE);
    state->items.skipped += is_skipped;
    state->items.done += result == OUTCOME_DONE && !is_skipped;
    state->items.failed += result == OUTCOME_FAILED || result == OUTCOME_MISTAKE;
    state->worst = worse(state->worst, result);
    state->active--;
    pool->bytes -= bytes;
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
static size_t byte_limit(void)
{
    size_t memory = uv_get_total_memory();
    size_t allowed = uv_get_constrained_memory();
    return (allowed ? smaller(allowed, memory) : memory) / 4;
}

workers *workers_start(session *all, bool resumes, size_t *window)
{
    workers *pool = allocate(1, sizeof *pool);
    *pool = (workers){
        .all = all,
        .resumes = resumes,
        .threads = allocate(*window, sizeof *pool->threads),
        .byte_limit = byte_limit(),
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
    free(pool->queue);
    free(pool->threads);
    free(pool);
}
