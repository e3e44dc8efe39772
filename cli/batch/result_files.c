/* Writes a job's table and its data across items, from what the ledger has. */
#include "batch/result_files.h"

#include "run/contents.h"
#include "support/output.h"
#include "support/path.h"
#include "table/table.h"

#include <stdlib.h>
#include <unistd.h>

#define STALE_ENDING ".stale"

typedef struct sources {
    session *all;
    const journal *log;
    const census *roll;
} sources;

static bool refuse_change(problem *trouble)
{
    return fail(trouble, OUTCOME_FAILED, "the records of the results changed while they were read");
}

/* An item that cannot be located has no entry, but fails again in the same way. */
static bool write_row(const sources *from, const table_writer *table, size_t position,
                      problem *trouble)
{
    session *all = from->all;
    item subject;
    journal_entry entry;
    char *failure = NULL;
    bool has_entry = journal_read(from->log, from->roll->keys[position], &entry);
    bool is_done = from->roll->identities[position] != 0;
    if (from->roll->keys[position]) {
        item_open(&subject, &all->work, &all->items, position, &all->common);
        span cause = has_entry ? entry.parts[PART_FAILURE] : (span){0};
        failure = is_done      ? NULL
                  : cause.size ? text_format("%.*s", (int)cause.size, (const char *)cause.bytes)
                               : text_format("not run");
    } else {
        session_locate_item(all, position, &subject, &(program_set){0});
        failure = text_format("%s", subject.trouble.text ? subject.trouble.text : "not run");
        problem_clear(&subject.trouble);
    }
    bool valid = has_entry || !is_done || refuse_change(trouble);
    if (valid) {
        table_write_row(table, &subject, is_done ? entry.parts[PART_CELLS].bytes : NULL, failure);
    }
    free(failure);
    journal_entry_clear(&entry);
    item_close(&subject);
    return valid;
}

static bool write_table(FILE *file, const void *contents, problem *trouble)
{
    const sources *from = contents;
    table_writer table = table_start(file, from->all->results.table, &from->all->work,
                                     from->roll->failed + from->roll->not_run > 0);
    bool valid = true;
    for (size_t position = 0; valid && position < from->all->items.count; position++) {
        valid = write_row(from, &table, position, trouble) && !ferror(file);
    }
    return valid;
}

typedef struct stack_reader {
    const sources *from;
    size_t part;
    size_t bytes; /* of a layer */
    size_t position;
    journal_entry entry;
    void *blank; /* stands in after a failure */
    problem *trouble;
} stack_reader;

static const void *read_layer(void *user, size_t position)
{
    stack_reader *stack = user;
    journal_entry *entry = &stack->entry;
    if (!stack->blank && (!entry->parts || position != stack->position)) {
        journal_entry_clear(entry);
        stack->position = position;
        if (!journal_read(stack->from->log, stack->from->roll->keys[position], entry) ||
            entry->count <= stack->part || entry->parts[stack->part].size != stack->bytes) {
            (void)refuse_change(stack->trouble);
            stack->blank = allocate(stack->bytes, 1);
        }
    }
    return stack->blank ? stack->blank : entry->parts[stack->part].bytes;
}

static bool save_stack(const sources *from, size_t index, problem *trouble)
{
    const combined_array *combined = &from->all->results.arrays[index];
    stack_reader stack = {from, PART_LAYERS + index, shape_bytes(&combined->layout),
                          .trouble = trouble};
    format_output saved = combined->saved;
    saved.layer = read_layer;
    saved.user = &stack;
    bool is_saved = array_file_write(&combined->file, saved, &(uint64_t){0}, trouble);
    journal_entry_clear(&stack.entry);
    free(stack.blank);
    return is_saved;
}

/* A file of an earlier run must neither pass for this one's result nor be lost. */
static void settle_old_file(const char *path, bool is_replaced)
{
    char *target = path_follow(path);
    char *stale = text_format("%s" STALE_ENDING, target);
    if (is_replaced) {
        unlink(stale);
    } else if (path_stamp(target, false) && rename(target, stale) == 0) {
        say("clweave: %s of an earlier run now ends in " STALE_ENDING, path);
    }
    free(stale);
    free(target);
}

static outcome save_array(const sources *from, totals *sums, size_t index, size_t missing,
                          bool is_shard)
{
    const combined_array *combined = &from->all->results.arrays[index];
    const char *path = combined->file.path;
    cw_runtime *runtime = from->all->runtime;
    problem trouble = {0};
    if (missing) {
        size_t failed = from->roll->failed;
        say("clweave: %s is not saved, as it needs all %zu items: %zu failed and %zu still to run; "
            "%s",
            path, from->all->items.count, failed, missing - failed,
            is_shard && !failed ? "the last shard saves it" : "--resume runs those");
    } else {
        double start = cw_runtime_seconds(runtime);
        (void)(combined->how == COMBINE_STACK ? save_stack(from, index, &trouble)
                                              : totals_save(sums, index, &trouble));
        contents_trace(runtime, "save", path, start);
    }
    outcome result = problem_report(&trouble);
    settle_old_file(path, !missing && result == OUTCOME_DONE);
    return missing && !is_shard ? OUTCOME_FAILED : result;
}

static outcome save_table(const sources *from, bool is_shard)
{
    const char *path = from->all->results.table;
    size_t not_run = from->roll->not_run;
    problem trouble = {0};
    double start = cw_runtime_seconds(from->all->runtime);
    if (output_write(path, write_table, from, &trouble) && not_run) {
        say("clweave: %zu row%s of %s %s marked \"not run\"; %s", not_run, plural(not_run), path,
            not_run == 1 ? "is" : "are",
            is_shard ? "the last shard completes it" : "--resume runs those");
    }
    contents_trace(from->all->runtime, "save", path, start);
    return worse(problem_report(&trouble), not_run && !is_shard ? OUTCOME_FAILED : OUTCOME_DONE);
}

outcome result_files_write(session *all, const journal *log, const census *roll, totals *sums,
                           bool is_shard)
{
    const sources from = {all, log, roll};
    size_t uncounted = 0;
    for (size_t i = 0; i < all->items.count; i++) {
        uncounted += !roll->is_counted[i];
    }
    outcome result = all->results.table ? save_table(&from, is_shard) : OUTCOME_DONE;
    for (size_t i = 0; i < all->results.array_count; i++) {
        bool is_stack = all->results.arrays[i].how == COMBINE_STACK;
        size_t missing = is_stack ? roll->failed + roll->not_run : uncounted;
        result = worse(result, save_array(&from, sums, i, missing, is_shard));
    }
    return result;
}
