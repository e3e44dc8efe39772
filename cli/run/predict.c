/* Runs a job's items on a simulated runtime.
 *
 * Virtual time passes only while this thread waits, so it alone keeps a window of items going. */
#include "run/predict.h"

#include "run/unroll.h"

enum { SIMULATED_ITEMS = 2000, MOST_RUNS = 1024, FIRST_RUNS = 256 };

static bool has_until(const node *tasks)
{
    bool found = false;
    for (size_t i = 0; !found && i < node_count(tasks); i++) {
        const node *task = node_at(tasks, i);
        bool may_stop =
            node_find(task, "until") && strcmp(node_get(task, "repeat")->text, "1") != 0;
        found = may_stop || has_until(node_get(task, "tasks"));
    }
    return found;
}

/* An item that cannot be read or built would take no time in the real run either. */
static bool submit_item(session *all, size_t position, run_queue *runs, problem *trouble)
{
    item subject;
    program_set programs;
    size_t before = runs->submitted;
    if (session_open_item(all, position, &subject, &programs) &&
        !unroll_predict(all, &subject, &programs, runs) && position == all->sample) {
        *trouble = subject.trouble;
        subject.trouble = (problem){0};
    }
    item_close(&subject);
    if (runs->submitted > before) {
        runs->capacity =
            smaller((runs->submitted - before) * session_default_window(all), MOST_RUNS);
    }
    return trouble->outcome == OUTCOME_DONE;
}

bool predict(session *all, prediction *result, problem *trouble)
{
    *result = (prediction){
        .items = smaller(all->items.count, SIMULATED_ITEMS),
        .has_until = has_until(all->work.tasks),
    };
    result->scale = (double)all->items.count / (double)result->items;
    double start = cw_runtime_seconds(all->runtime);
    run_queue runs;
    run_queue_start(&runs, FIRST_RUNS, (cw_devices){0});
    size_t position = 0;
    while (position < result->items && submit_item(all, position, &runs, trouble)) {
        position++;
    }
    bool valid = run_queue_drain(&runs, trouble);
    result->seconds = (cw_runtime_seconds(all->runtime) - start) * result->scale;
    for (size_t i = 0; i < cw_runtime_device_count(all->runtime); i++) {
        cw_device_stats stats = {.struct_size = sizeof stats};
        cw_device_read_stats(cw_runtime_device(all->runtime, i), &stats);
        result->guessed_launches += stats.guessed_launches;
    }
    return valid;
}
