/* Judges how each run ended: a success must be complete and right, and a failure needs a cause. */
#include "sim/heap.h"
#include "sim/world.h"

/* Whether one of the devices has ample room for the whole task. */
static bool surely_fits(const world *w, const plan_task *task, uint64_t devices)
{
    size_t bytes = plan_ample_bytes(&w->plan, task);
    for (; devices; devices &= devices - 1) {
        const cwi_sim_device *device = &w->devices[cwi_lowest_device(devices)];
        if (bytes <= CWI_MIN(device->memory_bytes, device->max_allocation_bytes)) {
            return true;
        }
    }
    return false;
}

typedef struct obstacles {
    bool no_device;
    bool devices_lost;
    bool no_room;
    bool no_room_for_parts;
} obstacles;

static obstacles obstacles_of(const world *w, const run_record *record)
{
    obstacles found = {0};
    for (size_t i = 0; i < record->task_count; i++) {
        const plan_task *task = &w->plan.tasks[record->graph->first_task + i];
        if (task->kind == PLAN_KERNEL || task->kind == PLAN_LIBRARY) {
            uint64_t devices = plan_allowed_devices(&w->plan, task) & record->devices;
            found.no_device |= devices == 0;
            found.devices_lost |= devices && (devices & ~w->lost) == 0;
            bool fits = surely_fits(w, task, devices & ~w->lost);
            found.no_room |= !fits;
            found.no_room_for_parts |=
                !fits && task->kind == PLAN_KERNEL && task->split != CW_SPLIT_OFF;
        }
    }
    return found;
}

/* A run may have started behind an earlier one of its graph, and then fails with it. */
static bool may_follow_failure(const world *w, const run_record *record)
{
    for (size_t number = 1; record->graph && number < record->number; number++) {
        const run_record *earlier = w->runs[number];
        if (earlier->graph == record->graph && earlier->status != CW_OK &&
            earlier->status != CW_CANCELLED) {
            return true;
        }
    }
    return false;
}

static bool has_cause(const world *w, const run_record *record)
{
    bool source_failed = false;
    bool touched_by_loss = record->saw_loss;
    for (uint64_t lost = w->lost; lost; lost &= lost - 1) {
        /* Initial contents may have gone straight to a device that stages. */
        touched_by_loss |= record->sources[0] && w->devices[cwi_lowest_device(lost)].stages;
    }
    for (size_t source = 1; source < record->number; source++) {
        source_failed |= record->sources[source] && w->runs[source]->status != CW_OK;
        touched_by_loss |= record->sources[source] && source <= w->runs_before_loss;
    }
    obstacles found = obstacles_of(w, record);
    bool starved = heap_has_failed() || w->host_refused;
    bool may_lack_contents =
        record->may_read_unwritten || source_failed || touched_by_loss || starved;
    switch (record->status) {
    case CW_CANCELLED:
        return record->cancelled;
    case CW_ERROR_INVALID:
        return record->refused && found.no_device;
    case CW_ERROR_NO_MEMORY:
        return starved;
    case CW_ERROR_UNDEFINED:
        return may_lack_contents || may_follow_failure(w, record);
    case CW_ERROR_TOO_LARGE:
        /* It must be refused at once, unless only some odd part of a launch is too large. */
        return (found.no_room && (record->refused || w->lost || w->device_was_full)) ||
               found.no_room_for_parts || w->device_refused || heap_has_failed();
    case CW_ERROR_TASK:
    case CW_ERROR_DRIVER:
        return record->faulted;
    case CW_ERROR_DEVICE_LOST:
        /* Data remembers only the latest reason for which some of it is undefined. */
        return found.devices_lost || (may_lack_contents && w->lost);
    case CW_ERROR_DEVICE_FAULT:
        return record->saw_loss;
    case CW_ERROR_DEADLOCK:
        return record->may_deadlock;
    default:
        return false;
    }
}

static void judge_tasks(world *w, const run_record *record)
{
    for (size_t i = 0; i < record->task_count; i++) {
        size_t number = record->graph->first_task + i;
        const plan_task *task = &w->plan.tasks[number];
        const task_record *done = &record->tasks[i];
        if (done->callbacks != (task->has_callback && !record->refused)) {
            violation(w, VIOLATION_ENDING, "run %zu: task %zu called back %u times", record->number,
                      number, done->callbacks);
        }
        if (done->status != CW_OK && done->status != record->status &&
            (done->status != CW_CANCELLED || record->status == CW_OK)) {
            violation(w, VIOLATION_ENDING, "run %zu ended as \"%s\", but its task %zu as \"%s\"",
                      record->number, cw_status_text(record->status), number,
                      cw_status_text(done->status));
        }
        if (record->status == CW_OK && task->kind <= PLAN_LIBRARY &&
            done->item_count != volume_of(task->whole.extent)) {
            violation(w, VIOLATION_VALUE, "run %zu succeeded without all of task %zu",
                      record->number, number);
        }
    }
}

static void judge(world *w, const run_record *record)
{
    if (record->status == CW_OK && record->flaw[0]) {
        violation(w, VIOLATION_VALUE, "run %zu succeeded, but %s", record->number, record->flaw);
    }
    if (record->status == CW_OK && (record->reads_unwritten || record->faulted)) {
        violation(w, VIOLATION_VALUE, "run %zu succeeded, but it %s", record->number,
                  record->faulted ? "had a task that failed" : "reads what was never written");
    }
    if (record->status != CW_OK && !has_cause(w, record)) {
        violation(w, VIOLATION_ENDING, "run %zu ended as \"%s\" without a cause", record->number,
                  cw_status_text(record->status));
    }
    if (record->callbacks != (record->has_callback && !record->refused)) {
        violation(w, VIOLATION_ENDING, "run %zu called back %u times", record->number,
                  record->callbacks);
    }
    judge_tasks(w, record);
}

void judge_runs(world *w)
{
    for (size_t number = 1; number <= w->run_count; number++) {
        w->found->endings[w->runs[number]->status]++;
        judge(w, w->runs[number]);
    }
}
