/* Prepares a job: its items, its shared data, and a rehearsal that finds its mistakes. */
#include "run/session.h"

#include "run/contents.h"
#include "run/streams.h"
#include "run/unroll.h"

#include <stdlib.h>
#include <uv.h>

/* Bounds on the search for an item that passes, among items that show a mistake. */
enum { REHEARSED_ITEMS = 2000, REHEARSED_STEPS = 1000000, LARGEST_DEFAULT_WINDOW = 64 };

bool session_open(session *all, const char *path, settings overrides, problem *trouble)
{
    *all = (session){.programs = {.lock = PTHREAD_MUTEX_INITIALIZER}};
    return job_read(&all->work, path, overrides, trouble) &&
           item_list_make(&all->items, &all->work, trouble);
}

bool session_open_item(session *all, size_t position, item *subject, program_set *programs)
{
    item_open(subject, &all->work, &all->items, position, &all->common);
    return item_describe(subject) && programs_find(&all->programs, all->runtime, subject, programs);
}

bool session_locate_item(session *all, size_t position, item *subject, program_set *programs)
{
    item_open(subject, &all->work, &all->items, position, &all->common);
    return item_locate(subject) && programs_find(&all->programs, all->runtime, subject, programs);
}

static bool take_problem(problem *to, problem *from)
{
    problem_clear(to);
    *to = *from;
    *from = (problem){0};
    return to->outcome == OUTCOME_DONE;
}

static bool share(session *all, size_t position)
{
    item *common = &all->common;
    const array *source = &common->arrays[position];
    cw_data **data = &all->shared[position];
    if (source->input.path && !streams_open_input(all, source->name, &source->input,
                                                  &source->layout, data, &common->trouble)) {
        return item_blame_input(common, source);
    }
    return *data || contents_share(all->runtime, common, source, data);
}

static bool load_shared(session *all, problem *trouble)
{
    item *common = &all->common;
    item_open(common, &all->work, &all->items, 0, NULL);
    all->shared = allocate(common->array_count, sizeof *all->shared);
    bool valid = item_describe_shared(common) && result_plan_locate(&all->results, common);
    for (size_t i = 0; valid && i < common->array_count; i++) {
        valid = !common->arrays[i].is_shared || share(all, i);
    }
    return take_problem(trouble, &common->trouble);
}

/* Whether the item passes. `cause` says why not. */
static bool rehearse_item(session *all, size_t position, size_t *steps, problem *cause)
{
    item subject;
    program_set programs;
    if (session_open_item(all, position, &subject, &programs) &&
        result_plan_describe(&all->results, &subject, all->items.count)) {
        *steps += unroll_rehearse(all, &subject, &programs, NULL);
    }
    problem *trouble = &subject.trouble;
    trouble->of_job |= trouble->outcome == OUTCOME_INTERRUPTED || !subject.title ||
                       (trouble->outcome == OUTCOME_MISTAKE && subject.names.item_uses == 0);
    if (trouble->outcome == OUTCOME_MISTAKE && !trouble->of_job) {
        problem_append(trouble, " (for the item %s; no item does better)", subject.title);
    }
    bool passed = take_problem(cause, trouble);
    item_close(&subject);
    return passed;
}

/* A mistake can be an item's own, such as a file of the wrong type. One item that passes clears the
 * job; if none does, the mistake is the job's. Items that cannot even be read prove nothing. */
static bool rehearse(session *all, problem *trouble)
{
    size_t count = all->items.count;
    size_t tries = smaller(count, REHEARSED_ITEMS);
    size_t steps = 0;
    all->sample = count;
    for (size_t i = 0; i < tries && steps < REHEARSED_STEPS && !trouble->of_job; i++) {
        problem cause = {0};
        if (rehearse_item(all, i * count / tries, &steps, &cause)) {
            all->sample = i * count / tries;
            problem_clear(trouble);
            return true;
        }
        if (cause.of_job || (cause.outcome == OUTCOME_MISTAKE && !trouble->text)) {
            take_problem(trouble, &cause);
        }
        problem_clear(&cause);
    }
    return trouble->outcome == OUTCOME_DONE;
}

/* The results take their shapes from the item that passed, or else from the first that has any. */
static void find_result_shapes(session *all)
{
    bool is_found = all->sample < all->items.count || all->results.array_count == 0;
    for (size_t position = 0; !is_found && position < all->items.count; position++) {
        item subject;
        item_open(&subject, &all->work, &all->items, position, &all->common);
        is_found = item_describe(&subject) &&
                   result_plan_describe(&all->results, &subject, all->items.count);
        item_close(&subject);
    }
}

bool session_prepare(session *all, problem *trouble)
{
    all->gauge = all->work.for_each ? NULL : meter_create();
    if (!load_shared(all, trouble) || !rehearse(all, trouble)) {
        return false;
    }
    find_result_shapes(all);
    return true;
}

void session_close(session *all)
{
    programs_clear(&all->programs);
    meter_destroy(all->gauge);
    free(all->shared);
    item_close(&all->common);
    item_list_clear(&all->items);
    job_clear(&all->work);
}

/* Every core can decode or encode, while each device has one item running and one ready. */
size_t session_default_window(const session *all)
{
    return smaller(uv_available_parallelism(), LARGEST_DEFAULT_WINDOW) +
           2 * cw_runtime_device_count(all->runtime);
}
