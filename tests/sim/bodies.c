/* What simulated kernels and task functions do: check all that they read, and write their tags.
 *
 * A device may run a launch that was submitted ahead of a failure. That is no violation in itself:
 * such a launch writes rubbish, and neither it nor its run nor any reader may be called a success.
 */
#include "sim/world.h"

#include <stdio.h>

typedef struct execution {
    world *world;
    const cwi_command *command;
    run_record *record;
    size_t number;
    const plan_task *task;
    task_record *expected;
    plan_part part;
} execution;

static uint32_t value_from_end(const cwi_command *command, size_t back)
{
    uint32_t value = 0;
    memcpy(&value, command->launch.args[command->launch.arg_count - back].value, sizeof value);
    return value;
}

size_t task_number_of(const cwi_command *command)
{
    return value_from_end(command, 1);
}

plan_part part_of(const cwi_command *command)
{
    plan_part part = {.extent = {1, 1, 1}};
    for (unsigned axis = 0; command->kind == CWI_LAUNCH && axis < command->launch.rank; axis++) {
        part.offset[axis] = command->launch.offset[axis];
        part.extent[axis] = command->launch.extent[axis];
    }
    return part;
}

static uint32_t *word_at(const cwi_launch_arg *arg, size_t word)
{
    size_t channels = arg->bytes / sizeof(uint32_t);
    return (uint32_t *)cwi_sim_element(arg, word / channels) + word % channels;
}

static void note_flaw(const execution *job, const char *what)
{
    narrate(job->world, "run %zu, task %zu %s", job->record->number, job->number, what);
    job->expected->flawed = true;
    if (!job->record->flaw[0]) {
        snprintf(job->record->flaw, sizeof job->record->flaw, "task %zu %.120s", job->number, what);
    }
    if (job->command->kind == CWI_CALL) {
        violation(job->world, VIOLATION_VALUE, "run %zu: the function of task %zu %s",
                  job->record->number, job->number, what);
    }
}

static void check_read(const execution *job, size_t position, const cw_region *region)
{
    size_t index = job->task->accesses[position].data;
    const plan_data *data = &job->world->plan.data[index];
    const cell *cells = job->expected->inputs[position];
    plan_spans spans;
    plan_touched(&spans, data, region, job->task, &job->part);
    FOR_EACH_WORD(word, &spans, data->channels)
    {
        if (!cells[word].written ||
            cells[word].value != *word_at(&job->command->launch.args[position], word)) {
            note_flaw(job, cwi_phrase_of("read word %zu of %c, and missed the version of run %u",
                                         word, (char)('a' + index), cells[word].writer)
                               .text);
            return;
        }
    }
}

static void check_edges(const execution *job)
{
    const plan_task *tasks = job->world->plan.tasks;
    size_t first = job->record->graph->first_task;
    for (size_t other = first; other < first + job->record->task_count; other++) {
        bool precedes = (job->task->after >> other & 1) || (tasks[other].before >> job->number & 1);
        if (precedes && tasks[other].kind <= PLAN_LIBRARY &&
            job->record->tasks[other - first].item_count < volume_of(tasks[other].whole.extent)) {
            note_flaw(job, cwi_phrase_of("ran before task %zu had finished", other).text);
        }
    }
}

static void count_items(const execution *job)
{
    plan_spans items;
    plan_items(&items, job->task, &job->part);
    FOR_EACH_WORD(item, &items, 1)
    {
        uint64_t bit = UINT64_C(1) << item % 64;
        if (job->expected->items[item / 64] & bit) {
            violation(job->world, VIOLATION_VALUE, "run %zu: item %zu of task %zu ran twice",
                      job->record->number, item, job->number);
        }
        job->expected->items[item / 64] |= bit;
        job->expected->item_count++;
    }
}

static void write_output(const execution *job, size_t position, bool rubbish)
{
    const plan_access *access = &job->task->accesses[position];
    const plan_data *data = &job->world->plan.data[access->data];
    const cwi_launch_arg *arg = &job->command->launch.args[position];
    if (plan_reduces(access) && !rubbish && arg->buffer) {
        accumulate(word_at(arg, 0), 1, job->record, job->number, access, &job->part);
        return;
    }
    plan_spans spans;
    plan_touched(&spans, data, &access->region, job->task, &job->part);
    FOR_EACH_WORD(word, &spans, data->channels)
    {
        *word_at(arg, word) = tag_of(job->record, job->number, word) + rubbish;
    }
}

static void execute(world *w, const cwi_command *command, bool fails)
{
    execution job = {w, command, record_of_command(w, command), task_number_of(command),
                     .part = part_of(command)};
    if (!job.record) {
        return;
    }
    job.task = &w->plan.tasks[job.number];
    job.expected = &job.record->tasks[job.number - job.record->graph->first_task];
    job.record->faulted |= fails;
    if (value_from_end(command, 2) != job.expected->salt) {
        note_flaw(&job, "got the value that was set for another run");
    }
    check_edges(&job);
    count_items(&job);
    for (size_t i = 0; i < job.task->access_count; i++) {
        for (size_t read = 0; plan_read_region(&job.task->accesses[i], read); read++) {
            check_read(&job, i, plan_read_region(&job.task->accesses[i], read));
        }
    }
    job.expected->flawed |= fails;
    for (size_t i = 0; i < job.task->access_count; i++) {
        if (job.task->accesses[i].mode != CW_READ) {
            write_output(&job, i, job.expected->flawed);
        }
    }
}

void kernel_body(const cwi_command *command, void *user)
{
    execute(user, command, false);
}

int task_function(cw_call *call, void *user)
{
    world *w = user;
    bool fails = roll_below(&w->dice, 1000) < 3 * w->faults.task_failure;
    execute(w, call->command, fails);
    return fails ? cw_call_fail(call, "the seed says so") : 0;
}
