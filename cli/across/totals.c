/* The sums, means, minima and maxima of a batch, across all runs and processes that work on it. */
#include "across/totals.h"

#include "across/accumulator.h"
#include "across/partial.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

enum {
    /* A batch is cut into as many groups as these allow, so that a change costs few items. */
    MOST_GROUPS = 64,
    DISK_BYTES = 64 << 20,

    STRIPES = 16,
    LEAST_STORE_SECONDS = 10, /* between stores of a group that is not full */
    STORE_PAUSE_RATIO = 20    /* and that many times what the last one took */
};

struct totals {
    const result_plan *plan;
    const result_folder *folder;
    size_t items;
    size_t groups;
    size_t group_size;

    /* Items pass through the stripes of the accumulators one behind the other, each taking the next
     * lock before it leaves the last. The first lock also guards all else about the group. */
    pthread_mutex_t locks[STRIPES];
    partial group;
    size_t stores;
    char *last_store; /* of this group, which the next one replaces; or NULL */
    double next_store;

    path_list files;
    size_t *chosen; /* for each file its items, or 0 if it is not chosen */
    bool is_merged; /* the group is now that of the chosen files */
    bool is_whole;
};

typedef struct member {
    uint64_t identity;
    size_t position;
} member;

static double now(void)
{
    return (double)uv_hrtime() / 1e9;
}

bool totals_are_needed(const result_plan *plan)
{
    bool are_needed = false;
    for (size_t i = 0; i < plan->array_count; i++) {
        are_needed |= plan->arrays[i].how != COMBINE_STACK;
    }
    return are_needed;
}

bool totals_open(totals **made, const result_plan *plan, const result_folder *folder, size_t items,
                 problem *trouble)
{
    totals *sums = *made = allocate(1, sizeof *sums);
    size_t groups = smaller(larger(DISK_BYTES / larger(partial_bytes(plan), 1), 1), MOST_GROUPS);
    *sums = (totals){plan,
                     folder,
                     items,
                     groups,
                     (items + groups - 1) / groups,
                     .next_store = now() + LEAST_STORE_SECONDS};
    for (size_t i = 0; i < STRIPES; i++) {
        pthread_mutex_init(&sums->locks[i], NULL);
    }
    return partial_create(&sums->group, plan, trouble);
}

void totals_close(totals *sums)
{
    partial_destroy(&sums->group);
    arena_clear(&sums->files.memory);
    free(sums->chosen);
    free(sums->last_store);
    free(sums);
}

static void empty_group(totals *sums)
{
    partial_empty(&sums->group);
    free(sums->last_store);
    sums->last_store = NULL;
}

/* With the first lock. It waits for the items that are on their way through. */
static bool store_group(totals *sums, bool ends_group, problem *trouble)
{
    for (size_t i = 1; i < STRIPES; i++) {
        pthread_mutex_lock(&sums->locks[i]);
        pthread_mutex_unlock(&sums->locks[i]);
    }
    if (sums->group.count == 0) {
        return true;
    }
    double start = now();
    if (!sums->last_store) {
        sums->last_store =
            text_format("%s-%06zu" PARTIAL_ENDING, sums->folder->own_prefix, sums->stores++);
    }
    bool stored = partial_write(&sums->group, sums->last_store, trouble);
    if (stored && ends_group) {
        empty_group(sums);
    }
    double pause = STORE_PAUSE_RATIO * (now() - start);
    sums->next_store = now() + (pause > LEAST_STORE_SECONDS ? pause : LEAST_STORE_SECONDS);
    return stored;
}

static void add_stripe(totals *sums, const void *const *arrays, size_t stripe)
{
    for (size_t i = 0; i < sums->plan->array_count; i++) {
        const combined_array *combined = &sums->plan->arrays[i];
        char *accumulators = sums->group.accumulators[i];
        size_t first = combined_values(combined) * stripe / STRIPES;
        size_t end = combined_values(combined) * (stripe + 1) / STRIPES;
        if (accumulators && first < end) {
            accumulators_add(combined, accumulators + first * accumulator_bytes(combined),
                             (const char *)arrays[i] + first * cw_type_bytes(combined->layout.type),
                             end - first);
        }
    }
}

static bool store_if_due(totals *sums, problem *trouble)
{
    bool is_full = sums->group.count >= sums->group_size;
    return (!is_full && now() < sums->next_store) || store_group(sums, is_full, trouble);
}

bool totals_add(totals *sums, uint64_t identity, const void *const *arrays, problem *trouble)
{
    pthread_mutex_lock(&sums->locks[0]);
    if (!store_if_due(sums, trouble)) {
        pthread_mutex_unlock(&sums->locks[0]);
        return false;
    }
    partial_add_member(&sums->group, identity);
    bool is_last = sums->group.count >= sums->group_size;
    for (size_t stripe = 0; stripe < STRIPES; stripe++) {
        add_stripe(sums, arrays, stripe);
        if (stripe + 1 < STRIPES) {
            pthread_mutex_lock(&sums->locks[stripe + 1]);
        }
        pthread_mutex_unlock(&sums->locks[stripe]);
    }

    /* The item is in the group whatever happens now, and a later store reports a failure. */
    if (is_last) {
        problem ignored = {0};
        pthread_mutex_lock(&sums->locks[0]);
        store_if_due(sums, &ignored);
        pthread_mutex_unlock(&sums->locks[0]);
        problem_clear(&ignored);
    }
    return true;
}

bool totals_flush(totals *sums, problem *trouble)
{
    pthread_mutex_lock(&sums->locks[0]);
    bool stored = store_group(sums, true, trouble);
    pthread_mutex_unlock(&sums->locks[0]);
    return stored;
}

static int compare_members(const void *a, const void *b)
{
    return compare_numbers(((const member *)a)->identity, ((const member *)b)->identity);
}

/* Counts all of the file's items or none, and returns how many. */
static size_t claim_items(const totals *sums, const char *path, const member *index,
                          bool *is_counted)
{
    size_t count = 0;
    uint64_t *members = partial_read_members(sums->plan, path, &count);
    size_t claimed = 0;
    for (; members && claimed < count && members[claimed]; claimed++) {
        const member *found = bsearch(&(member){.identity = members[claimed]}, index, sums->items,
                                      sizeof *index, compare_members);
        if (!found || is_counted[found->position]) {
            break;
        }
        is_counted[found->position] = true;
        members[claimed] = found->position;
    }
    while (claimed > 0 && claimed < count) {
        is_counted[members[--claimed]] = false;
    }
    free(members);
    return claimed;
}

void totals_choose(totals *sums, const uint64_t *identities, bool *is_counted)
{
    member *index = allocate(sums->items, sizeof *index);
    for (size_t i = 0; i < sums->items; i++) {
        index[i] = (member){identities[i], i};
        is_counted[i] = false;
    }
    qsort(index, sums->items, sizeof *index, compare_members);
    arena_clear(&sums->files.memory);
    free(sums->chosen);
    sums->files = result_folder_list(sums->folder, PARTIAL_ENDING);
    sums->chosen = allocate(sums->files.count, sizeof *sums->chosen);
    for (size_t i = sums->files.count; i-- > 0;) {
        sums->chosen[i] = claim_items(sums, sums->files.paths[i], index, is_counted);
    }
    free(index);
}

/* A damaged partial is removed, so that its items run again. */
static bool merge_file(totals *sums, size_t file)
{
    bool is_whole = partial_merge(&sums->group, sums->files.paths[file]);
    if (!is_whole) {
        unlink(sums->files.paths[file]);
        sums->chosen[file] = 0;
    }
    return is_whole;
}

static bool save_array(const totals *sums, size_t index, problem *trouble)
{
    const combined_array *combined = &sums->plan->arrays[index];
    format_output saved = combined->saved;
    void *values = malloc(larger(shape_bytes(&saved.layout), 1));
    bool valid = values || fail(trouble, OUTCOME_FAILED, "there is no host memory for its array");
    valid = valid && accumulators_finish(combined, sums->group.accumulators[index],
                                         combined_values(combined), sums->items, values, trouble);
    if (!valid) {
        trouble->outcome = OUTCOME_FAILED;
        problem_prefix(trouble, "cannot write %s", combined->file.path);
    }
    saved.elements = values;
    valid = valid && array_file_write(&combined->file, saved, &(uint64_t){0}, trouble);
    free(values);
    return valid;
}

bool totals_save(totals *sums, size_t index, problem *trouble)
{
    if (!sums->is_merged) {
        bool is_whole = true;
        empty_group(sums);
        for (size_t i = 0; i < sums->files.count; i++) {
            is_whole &= !sums->chosen[i] || merge_file(sums, i);
        }
        sums->is_merged = true;
        sums->is_whole = is_whole && sums->group.count == sums->items;
    }
    return sums->is_whole ? save_array(sums, index, trouble)
                          : fail(trouble, OUTCOME_FAILED,
                                 "cannot write %s: what is kept in %s is damaged; --resume runs "
                                 "those items again",
                                 sums->plan->arrays[index].file.path, sums->folder->path);
}

static bool is_small(const totals *sums, size_t file)
{
    return sums->chosen[file] && sums->chosen[file] < sums->group_size;
}

/* A joined partial is the latest, so its sources are of no use even if they are not removed. */
static void join_small_files(totals *sums)
{
    problem ignored = {0};
    bool valid = true;
    empty_group(sums);
    for (size_t first = 0, end = 0; valid && first < sums->files.count; first = end) {
        for (; valid && end < sums->files.count && sums->group.count < sums->group_size; end++) {
            valid = !is_small(sums, end) || merge_file(sums, end);
        }
        valid = valid && store_group(sums, true, &ignored);
        for (size_t i = first; valid && i < end; i++) {
            if (is_small(sums, i)) {
                unlink(sums->files.paths[i]);
            }
        }
    }
    problem_clear(&ignored);
}

void totals_compact(totals *sums)
{
    size_t kept = 0;
    for (size_t i = 0; i < sums->files.count; i++) {
        kept += sums->chosen[i] > 0;
        if (!sums->chosen[i]) {
            unlink(sums->files.paths[i]);
        }
    }
    if (kept > 2 * sums->groups) {
        join_small_files(sums);
    }
}
