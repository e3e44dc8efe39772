/* Keeps what each item adds to a job's table and to its data across items, and makes those files.
 */
#include "batch/ledger.h"

#include "batch/result_files.h"
#include "support/interrupt.h"

#include <stdlib.h>

struct ledger {
    session *all;
    result_folder folder;
    journal *log;
    totals *sums; /* NULL if there are none, and then the census is taken only at the end */
    census roll;
};

static bool take_census(ledger *book)
{
    census_clear(&book->roll);
    bool is_taken = census_take(&book->roll, book->all, book->log, book->sums != NULL);
    if (is_taken && book->sums) {
        totals_choose(book->sums, book->roll.identities, book->roll.is_counted);
    }
    return is_taken;
}

bool ledger_open(ledger **made, session *all, bool resumes, problem *trouble)
{
    const char *first = result_plan_first_path(&all->results);
    *made = NULL;
    if (!first) {
        return true;
    }
    ledger *book = *made = allocate(1, sizeof *book);
    *book = (ledger){.all = all};
    book->log = journal_open(&book->folder);
    if (!result_folder_open(&book->folder, first, trouble)) {
        return false;
    }
    if (resumes) {
        journal_index(book->log);
    }
    return !totals_are_needed(&all->results) ||
           (totals_open(&book->sums, &all->results, &book->folder, all->items.count, trouble) &&
            (take_census(book) || may_go_on(trouble)));
}

void ledger_close(ledger *book)
{
    if (!book) {
        return;
    }
    if (book->sums) {
        totals_close(book->sums);
    }
    census_clear(&book->roll);
    journal_close(book->log);
    result_folder_close(&book->folder);
    free(book);
}

static uint64_t own_key(const ledger *book, size_t position, uint64_t key)
{
    return census_key(key, book->sums ? book->roll.twins[position] : 0);
}

/* Whether the totals have the item already, made from these very inputs. */
static bool is_counted(const ledger *book, size_t position, uint64_t identity)
{
    return !book->sums || (book->roll.is_counted[position] &&
                           book->roll.identities[position] == own_key(book, position, identity));
}

bool ledger_has_done(ledger *book, const item *subject, size_t position, uint64_t key)
{
    journal_entry entry;
    receipt_verdict verdict;
    journal_read(book->log, own_key(book, position, key), &entry);
    census_judge(book->all, subject, &entry, key, &verdict);
    journal_entry_clear(&entry);
    return verdict.outputs_hold && is_counted(book, position, verdict.identity);
}

/* The journal comes first: an item that only it has runs again, and is then counted once. */
bool ledger_add(ledger *book, item *subject, size_t position, uint64_t key,
                const item_values *values)
{
    const result_plan *plan = &book->all->results;
    span *parts = allocate(PART_LAYERS + plan->array_count, sizeof *parts);
    char *receipt = receipt_make(subject, key, values->files, &parts[PART_RECEIPT].size);
    parts[PART_RECEIPT].bytes = receipt;
    parts[PART_SHAPES] = (span){&plan->shapes, sizeof plan->shapes};
    parts[PART_CELLS] = (span){values->cells, values->cell_count * sizeof *values->cells};
    for (size_t i = 0; i < plan->array_count; i++) {
        if (plan->arrays[i].how == COMBINE_STACK) {
            parts[PART_LAYERS + i] =
                (span){values->arrays[i], shape_bytes(&plan->arrays[i].layout)};
        }
    }
    uint64_t identity = file_log_digest(key, values->files);
    bool is_added = journal_append(book->log, own_key(book, position, key), parts,
                                   PART_LAYERS + plan->array_count, &subject->trouble) &&
                    (is_counted(book, position, identity) ||
                     totals_add(book->sums, own_key(book, position, identity), values->arrays,
                                &subject->trouble));
    free(receipt);
    free(parts);
    return is_added;
}

void ledger_add_failure(ledger *book, size_t position, uint64_t key, const char *message)
{
    const span parts[PART_LAYERS] = {
        [PART_FAILURE] = {message, strlen(message)},
        [PART_SHAPES] = {&book->all->results.shapes, sizeof book->all->results.shapes},
    };
    problem ignored = {0};
    journal_append(book->log, own_key(book, position, key), parts, PART_LAYERS, &ignored);
    problem_clear(&ignored);
}

outcome ledger_flush(ledger *book)
{
    problem trouble = {0};
    if (book && book->sums) {
        totals_flush(book->sums, &trouble);
    }
    return problem_report(&trouble);
}

outcome ledger_write_results(ledger *book, bool is_shard)
{
    if (!book) {
        return OUTCOME_DONE;
    }
    bool is_alone = result_folder_take_turn(&book->folder);
    journal_index(book->log);
    if (!take_census(book)) {
        return OUTCOME_INTERRUPTED;
    }
    outcome result = result_files_write(book->all, book->log, &book->roll, book->sums, is_shard);
    if (is_alone) {
        journal_compact(book->log, book->roll.keys, book->all->items.count);
    }
    if (is_alone && book->sums) {
        totals_compact(book->sums);
    }
    return result;
}
