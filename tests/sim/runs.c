/* Follows each run to its end: its callbacks, its status and its message. */
#include "sim/peek.h"
#include "sim/world.h"

/* A run is not known by its handle until the submission that makes it has returned. */
static run_record *record_of_run(world *w, const cw_run *run)
{
    for (size_t number = 1; number <= w->run_count; number++) {
        if (w->runs[number]->run == run) {
            return w->runs[number];
        }
    }
    return w->submitting;
}

run_record *record_of_command(world *w, const cwi_command *command)
{
    run_record *record = record_of_run(w, peek_run_of(command));
    if (!record || record->status != CW_PENDING) {
        violation(w, VIOLATION_ENDING, "task %zu has a command outside any pending run",
                  task_number_of(command));
        return NULL;
    }
    return record;
}

void note_end(run_record *record, cw_status status, const char *message)
{
    world *w = record->world;
    if (record->status == CW_PENDING) {
        narrate(w, "run %zu %s: %s. %s", record->number, record->refused ? "is refused" : "ends",
                cw_status_text(status), message);
        record->status = status;
    }
    if (status != record->status || status == CW_PENDING || (status != CW_OK && !message[0])) {
        violation(w, VIOLATION_ENDING, "run %zu ended as \"%s\", and then as \"%s\" (%s)",
                  record->number, cw_status_text(record->status), cw_status_text(status), message);
    }
}

bool is_pending(run_record *record)
{
    if (record->status == CW_PENDING && record->run && peek_status(record->run) != CW_PENDING) {
        note_end(record, peek_status(record->run), cw_run_error(record->run));
    }
    return record->status == CW_PENDING;
}

void on_run_done(cw_run *run, cw_status status, void *user)
{
    run_record *record = user;
    record->callbacks++;
    note_end(record, status, cw_run_error(run));
    record->run = record->holds_handle ? run : NULL;
    settle_borrowed(record->world);
    act_in_callback(record->world);
}

void on_task_done(cw_run *run, cw_task task, cw_status status, void *user)
{
    world *w = user;
    run_record *record = record_of_run(w, run);
    if (!record || record->callbacks || task == 0 || task > record->task_count) {
        violation(w, VIOLATION_ENDING, "task %zu called back outside its run", task);
        return;
    }
    size_t number = record->graph->first_task + task - 1;
    const plan_task *planned = &w->plan.tasks[number];
    task_record *expected = &record->tasks[task - 1];
    expected->callbacks++;
    expected->status = status;
    bool is_complete =
        planned->kind > PLAN_LIBRARY || expected->item_count == volume_of(planned->whole.extent);
    if (status == CW_OK && (expected->flawed || !is_complete)) {
        violation(w, VIOLATION_VALUE, "run %zu: task %zu was called done, but %s", record->number,
                  number, is_complete ? "it went wrong" : "not all of it has run");
    }
    act_in_callback(w);
}
