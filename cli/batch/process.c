/* Takes one item from its position in the batch to its records: skips it, or runs it. */
#include "batch/process.h"

#include "batch/recover.h"
#include "records/resume.h"
#include "support/interrupt.h"

#include <clweave/report.h>

#include <stdlib.h>
#include <unistd.h>

typedef struct located_item {
    const item_rules *rules;
    size_t position;
    program_set programs;
    uint64_t key;
} located_item;

static bool complete(item *subject, const item_values *values, void *user)
{
    const located_item *found = user;
    if (found->rules->book) {
        return ledger_add(found->rules->book, subject, found->position, found->key, values);
    }
    resume_record(subject, found->key, values->files);
    return true;
}

static void run(located_item *found, item *subject)
{
    const item_rules *rules = found->rules;
    const job *work = &rules->all->work;
    checkpoint progress = {.key = found->key};
    if (work->has_loops) {
        const char *result = result_plan_first_path(&rules->all->results);
        progress.path = checkpoint_path(subject, result ? result : work->path);
        progress.interval = rules->checkpoint_seconds;
        progress.may_exist = rules->resumes;
    }
    attempt how = {.progress = &progress, .complete = complete, .user = found};
    if (run_with_recovery(rules->all, subject, &found->programs, how) && progress.path) {
        unlink(progress.path);
    }
    free(progress.path);
}

/* A job that is no batch has no items in a trace: its outcome is that of the whole. */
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

bool process_item(const item_rules *rules, size_t position, item *subject, memory_gate reserve,
                  void *user)
{
    session *all = rules->all;
    problem *trouble = &subject->trouble;
    located_item found = {.rules = rules, .position = position};
    bool is_located = session_locate_item(all, position, subject, &found.programs);
    found.key = is_located ? receipt_key(subject, found.programs.digest) : 0;
    if (is_located && rules->resumes &&
        (rules->book ? ledger_has_done(rules->book, subject, position, found.key)
                     : resume_is_done(subject, found.key, found.programs.digest))) {
        return true;
    }
    bool is_ready =
        is_located && item_describe(subject) && result_plan_check(&all->results, subject);
    if (is_ready) {
        reserve(item_bytes(subject), user);
    }
    trace_beginning(all->runtime, subject);
    if (is_ready && may_go_on(trouble)) {
        run(&found, subject);
    }
    trace_end(all->runtime, subject);
    if (is_located && rules->book && trouble->text && trouble->outcome != OUTCOME_INTERRUPTED) {
        ledger_add_failure(rules->book, position, found.key, trouble->text);
    }
    return false;
}
