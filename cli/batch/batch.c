/* Runs the items of a prepared job: keeps the workers supplied, and closes with the figures. */
#include "batch/batch.h"

#include "batch/dealer.h"
#include "batch/progress.h"
#include "batch/ranks.h"
#include "batch/recover.h"
#include "batch/workers.h"
#include "support/interrupt.h"
#include "support/output.h"

#include <clweave/report.h>

enum { STATS_VERSION = 1 };

/* The longest sleeps of the main thread, in seconds. MPI has no wait that sleeps, so rank 0 polls.
 */
static const double tick = 0.1;
static const double serving_tick = 0.001;

typedef struct batch {
    session *all;
    const batch_options *options;
    size_t total;
    size_t window;
    double start;
    workers *pool;

    /* A forced exit reads the dealer from another thread, and closes the batch itself. */
    pthread_mutex_t lock;
    dealer deck;
    ledger *book; /* NULL if there is none, or nothing more to add to it */
    bool is_closed;
} batch;

static outcome write_stats(const batch_options *options, double setup, double seconds, tally items,
                           json_t *devices, const json_t *failures)
{
    json_t *stats =
        allocated(json_pack("{si sf sf so so sO}", "version", STATS_VERSION, "seconds", seconds,
                            "setup_seconds", setup, "items", tally_to_json(items), "failures",
                            stats_sort_failures(failures), "devices", devices));
    problem trouble = {0};
    if (options->stats && ranks_own() == 0) {
        output_write(options->stats, write_json, stats, &trouble);
    }
    json_decref(stats);
    return problem_report(&trouble);
}

outcome batch_report_unstarted(const session *all, const batch_options *options, outcome result,
                               const char *cause)
{
    bool is_one_item = all->items.count == 1 && !all->work.for_each;
    tally items = {.failed = is_one_item && result != OUTCOME_INTERRUPTED};
    json_t *devices = stats_of_devices(all->runtime, 1);
    double setup = all->runtime ? cw_runtime_seconds(all->runtime) : 0;
    json_t *failures = allocated(json_array());
    if (items.failed) {
        json_array_append_new(failures, stats_failure(0, all->work.path, cause ? cause : ""));
    }
    result = worse(result, write_stats(options, setup, 0, items, devices, failures));
    json_decref(failures);
    json_decref(devices);
    return result;
}

static void print_summary(const batch *run, tally items, double seconds, outcome result)
{
    size_t left = run->total - tally_total(items);
    if (run->all->work.for_each) {
        say("%zu/%zu items in %s: %zu done, %zu skipped, %zu failed", tally_total(items),
            run->total, seconds_phrase(seconds).text, items.done, items.skipped, items.failed);
    } else if (items.done || items.skipped) {
        say(items.done ? "done in %s" : "skipped, as its outputs are up to date (%s)",
            seconds_phrase(seconds).text);
    }
    if (result == OUTCOME_INTERRUPTED) {
        say("clweave: interrupted%s",
            left && (run->all->work.for_each || run->options->checkpoint_seconds > 0)
                ? "; --resume runs the rest"
                : "");
    } else if (left && result == OUTCOME_FAILED) {
        say("clweave: no device remains for %zu item%s; --resume runs the rest", left,
            plural(left));
    }
}

/* Under the lock. */
static outcome close_batch(batch *run)
{
    workers_state state = workers_wait(run->pool, 0, 0);
    cw_runtime *runtime = run->all->runtime;
    double seconds = cw_runtime_seconds(runtime) - run->start;
    json_t *devices = stats_of_devices(runtime, 1);
    for (size_t rank = 1; rank < ranks_count(); rank++) {
        json_array_extend(devices, json_array_get(run->deck.devices, rank));
    }
    tally items = dealer_tally(&run->deck, state.items);
    outcome result = worse(state.worst, run->deck.worst);
    if (tally_total(items) < run->total) {
        result = worse(result, is_interrupted() ? OUTCOME_INTERRUPTED : OUTCOME_FAILED);
    }
    stats_print_devices(stderr, devices, seconds);
    print_summary(run, items, seconds, result);
    json_t *failures = workers_failures(run->pool);
    json_array_extend(failures, run->deck.failures);
    result =
        worse(result, write_stats(run->options, run->start, seconds, items, devices, failures));
    json_decref(failures);
    json_decref(devices);
    run->is_closed = true;
    return result;
}

/* Rank 0 has the figures written; the others only have their traces to complete. */
static void close_early(void *argument)
{
    batch *run = argument;
    pthread_mutex_lock(&run->lock);
    ledger_flush(run->book);
    if (!run->is_closed && ranks_own() == 0) {
        close_batch(run);
    }
    cw_trace_outcome(run->all->runtime, CW_CANCELLED, NULL);
    cw_trace_stop(run->all->runtime);
}

/* Fills the window as far as the dealer allows. Returns whether more items may come. */
static bool supply(batch *run, workers_state *state)
{
    run->deck.is_stopped |= is_interrupted() || state->worst > OUTCOME_FAILED;
    size_t devices = state->items.failed ? count_live_devices(run->all->runtime)
                                         : cw_runtime_device_count(run->all->runtime);
    size_t count = 1;
    while (count && devices && state->active < run->window && !dealer_is_empty(&run->deck)) {
        request wish = {state->active, run->window - state->active, devices, state->items};
        size_t first = 0;
        count = dealer_take(&run->deck, &wish, &first);
        for (size_t i = first; i < first + count; i++) {
            workers_give(run->pool, run->options->shard + i * run->options->shard_count);
        }
        state->active += count;
    }
    return devices && !dealer_is_empty(&run->deck);
}

static workers_state run_items(batch *run)
{
    progress shown;
    progress_start(&shown, run->all->runtime, run->all->work.for_each ? run->total : 0,
                   run->all->gauge);
    workers_state state = {0};
    for (;;) {
        pthread_mutex_lock(&run->lock);
        bool expects_more = supply(run, &state);
        bool is_serving = dealer_serve(&run->deck);
        tally items = dealer_tally(&run->deck, state.items);
        pthread_mutex_unlock(&run->lock);
        if (!expects_more && !is_serving && state.active == 0) {
            break;
        }
        if (ranks_own() == 0) {
            progress_update(&shown, items);
        }
        state = workers_wait(run->pool, state.active, is_serving ? serving_tick : tick);
    }
    progress_clear(&shown);
    return state;
}

/* Rank 0 comes here after all others, whose files are closed by then. */
static outcome close_ledger(batch *run, outcome result)
{
    pthread_mutex_lock(&run->lock);
    ledger *book = run->book;
    result = worse(result, ledger_flush(book));
    run->book = NULL;
    pthread_mutex_unlock(&run->lock);
    if (ranks_own() == 0 && worse(result, run->deck.worst) <= OUTCOME_FAILED) {
        result = worse(result, ledger_write_results(book, run->options->shard_count > 1));
    }
    ledger_close(book);
    return result;
}

outcome batch_run(session *all, ledger *book, const batch_options *options)
{
    size_t count = all->items.count;
    batch run = {
        .all = all,
        .options = options,
        .book = book,
        .total =
            options->shard < count ? (count - options->shard - 1) / options->shard_count + 1 : 0,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    run.window = smaller(options->window ? options->window : session_default_window(all),
                         larger(run.total, 1));
    run.pool = workers_start((item_rules){all, book, options->resumes, options->checkpoint_seconds},
                             &run.window);
    dealer_start(&run.deck, run.total);
    run.start = cw_runtime_seconds(all->runtime);
    interrupt_defer(close_early, &run);

    workers_state state = run_items(&run);
    outcome result = worse(state.worst, is_interrupted() ? OUTCOME_INTERRUPTED : OUTCOME_DONE);
    result = close_ledger(&run, result);
    if (ranks_own() == 0) {
        pthread_mutex_lock(&run.lock);
        result = worse(result, close_batch(&run));
        pthread_mutex_unlock(&run.lock);
    } else {
        json_t *devices = stats_of_devices(all->runtime, 1);
        json_t *failures = workers_failures(run.pool);
        dealer_finish(state.items, devices, failures, result);
        json_decref(failures);
        json_decref(devices);
    }
    cw_trace_outcome(all->runtime, is_interrupted() ? CW_CANCELLED : CW_OK, NULL);
    interrupt_defer(NULL, NULL);
    workers_stop(run.pool);
    dealer_clear(&run.deck);
    return result;
}
