/* Finds out what fuses by asking the library about a rehearsal's graphs.
 *
 * Those hold each pass of a loop, so the answers are folded back onto the job's own entries. */
#include "run/fusion.h"

#include "run/builder.h"
#include "support/terminal.h"

#include <jansson.h>
#include <stdlib.h>

/* Enough passes to see the longest group, and where it ends. */
enum { MOST_TRIES = 64 };

/* A launch of the current chunk that is to be asked about. */
typedef struct sample {
    cw_task task;
    size_t pair;
    const char **names; /* what each data is called after the swaps so far; NULL before any */
} sample;

typedef struct fusion_notes {
    fusion_plan *plan;
    cw_data **unswapped; /* by position: the library knows each by that position's name */
    json_t *positions;   /* in the lists of tasks, pairs and groups, by keys that differ in kind */
    fusion_task **tasks;
    size_t task_count;
    sample *samples;
    size_t sample_count;
    arena chunk_memory;
} fusion_notes;

/* The key's position, which is `count` if it is new. */
static size_t position_of(fusion_notes *notes, const char *key, size_t count)
{
    const json_t *known = json_object_get(notes->positions, key);
    if (!known) {
        json_object_set_new(notes->positions, key, allocated(json_integer((json_int_t)count)));
    }
    return known ? (size_t)json_integer_value(known) : count;
}

static phrase key_of(const node *source)
{
    return phrase_of("task %p", (const void *)source);
}

/* NULL for what is no launch. */
static const fusion_task *find_task(const fusion_notes *notes, const node *source)
{
    const json_t *known = json_object_get(notes->positions, key_of(source).text);
    return known ? notes->tasks[json_integer_value(known)] : NULL;
}

static void note_task(fusion_notes *notes, const node *source, const char *name)
{
    if (position_of(notes, key_of(source).text, notes->task_count) == notes->task_count) {
        arena *memory = &notes->plan->memory;
        fusion_task *added = arena_keep(memory, allocate(1, sizeof *added));
        *added = (fusion_task){source, arena_keep(memory, text_format("%s", name))};
        notes->tasks = grow(notes->tasks, notes->task_count, sizeof(fusion_task *));
        notes->tasks[notes->task_count++] = added;
    }
}

static const char **present_names(const builder *state)
{
    fusion_notes *notes = state->fusion;
    size_t count = state->subject->array_count;
    const char **names = NULL;
    for (size_t now = 0; now < count; now++) {
        for (size_t then = 0; state->residences[now].is_swapped && then < count; then++) {
            if (notes->unswapped[then] == state->bindings[now].data) {
                names = names ? names
                              : arena_keep(&notes->chunk_memory, allocate(count, sizeof *names));
                names[then] = state->subject->arrays[now].name;
            }
        }
    }
    return names;
}

void fusion_note_launch(builder *state, const node *task, const char *name)
{
    fusion_notes *notes = state->fusion;
    fusion_plan *plan = notes->plan;
    const chunk *current = state->current;
    note_task(notes, task, name);
    const fusion_task *earlier =
        current->count ? find_task(notes, current->sources[current->count - 1]) : NULL;
    if (!earlier) {
        return;
    }
    phrase key = phrase_of("pair %p %p", (const void *)earlier, (const void *)task);
    size_t pair = position_of(notes, key.text, plan->pair_count);
    if (pair == plan->pair_count) {
        plan->pairs = grow(plan->pairs, plan->pair_count, sizeof *plan->pairs);
        plan->pairs[plan->pair_count++] =
            (fusion_pair){.earlier = earlier, .later = find_task(notes, task)};
    }
    if (plan->pairs[pair].tried < MOST_TRIES) {
        plan->pairs[pair].tried++;
        notes->samples = grow(notes->samples, notes->sample_count, sizeof *notes->samples);
        notes->samples[notes->sample_count++] =
            (sample){current->count + 1, pair, present_names(state)};
    }
}

/* The tasks of a group, each once, in the order in which the job first reached them. */
static size_t list_members(const builder *state, const cw_task_plan *answer, size_t *positions)
{
    size_t count = 0;
    for (size_t i = 0; i < answer->fused_count; i++) {
        const node *source = state->current->sources[answer->first_fused - 1 + i];
        size_t own = position_of(state->fusion, key_of(source).text, 0);
        size_t at = 0;
        while (at < count && positions[at] < own) {
            at++;
        }
        if (at == count || positions[at] != own) {
            memmove(positions + at + 1, positions + at, (count++ - at) * sizeof *positions);
            positions[at] = own;
        }
    }
    return count;
}

static void note_group(builder *state, const cw_task_plan *answer)
{
    fusion_notes *notes = state->fusion;
    fusion_plan *plan = notes->plan;
    arena *scratch = &notes->chunk_memory;
    size_t *members = arena_keep(scratch, allocate(answer->fused_count, sizeof *members));
    size_t count = list_members(state, answer, members);
    const char *key = "group";
    for (size_t i = 0; i < count; i++) {
        key = arena_keep(scratch, text_format("%s %zu", key, members[i]));
    }
    size_t group = position_of(notes, key, plan->group_count);
    if (group == plan->group_count) {
        const fusion_task **tasks =
            arena_keep(&plan->memory, allocate(count, sizeof(fusion_task *)));
        for (size_t i = 0; i < count; i++) {
            tasks[i] = notes->tasks[members[i]];
        }
        plan->groups = grow(plan->groups, plan->group_count, sizeof *plan->groups);
        plan->groups[plan->group_count++] = (fusion_group){.tasks = tasks, .task_count = count};
    }
    plan->groups[group].launches = larger(plan->groups[group].launches, answer->fused_count);
}

/* A new string, in which the data that is to blame has the name that the later task knows it by. */
static char *in_present_names(const builder *state, const sample *asked, const char *why)
{
    for (size_t i = 0; asked->names && i < state->subject->array_count; i++) {
        const char *words =
            arena_keep(&state->fusion->chunk_memory,
                       text_format("writes \"%s\"", state->subject->arrays[i].name));
        const char *found = asked->names[i] ? strstr(why, words) : NULL;
        if (found) {
            return text_format("%.*swrites \"%s\"%s", (int)(found - why), why, asked->names[i],
                               found + strlen(words));
        }
    }
    return text_format("%s", why);
}

void fusion_note_chunk(builder *state)
{
    fusion_notes *notes = state->fusion;
    cw_task noted = 0;
    for (size_t i = 0; i < notes->sample_count; i++) {
        const sample *asked = &notes->samples[i];
        fusion_pair *pair = &notes->plan->pairs[asked->pair];
        const cw_task_plan *answer = cw_graph_explain(state->current->graph, asked->task);
        if (answer && answer->fused_count && answer->first_fused < asked->task) {
            pair->fused++;
            if (answer->first_fused != noted) {
                noted = answer->first_fused;
                note_group(state, answer);
            }
        } else if (answer && *answer->why_unfused && !pair->why_unfused) {
            pair->why_unfused = arena_keep(&notes->plan->memory,
                                           in_present_names(state, asked, answer->why_unfused));
        }
    }
    free(notes->samples);
    notes->samples = NULL;
    notes->sample_count = 0;
    arena_clear(&notes->chunk_memory);
}

/* A loop is cut into groups somewhere, which says nothing against the pair at the cut. */
static void keep_pairs_apart(fusion_plan *plan)
{
    size_t kept = 0;
    for (size_t i = 0; i < plan->pair_count; i++) {
        if (plan->pairs[i].why_unfused && 2 * plan->pairs[i].fused < plan->pairs[i].tried) {
            plan->pairs[kept++] = plan->pairs[i];
        }
    }
    plan->pair_count = kept;
}

bool fusion_find(session *all, item *subject, const program_set *programs, fusion_plan *plan)
{
    fusion_notes notes = {
        .plan = plan,
        .unswapped = allocate(subject->array_count, sizeof(cw_data *)),
        .positions = allocated(json_object()),
    };
    file_log files = {.job_path = all->work.path};
    builder state = {PURPOSE_REHEARSE, all, subject, .programs = programs, .fusion = &notes,
                     .files = &files};
    bool valid = builder_start(&state);
    for (size_t i = 0; i < subject->array_count; i++) {
        notes.unswapped[i] = state.bindings[i].data;
    }
    valid = valid && add_tasks(&state, subject->work->tasks) && builder_flush(&state, 1);
    keep_pairs_apart(plan);
    builder_clear(&state);
    file_log_clear(&files);
    json_decref(notes.positions);
    arena_clear(&notes.chunk_memory);
    free(notes.samples);
    free(notes.tasks);
    free(notes.unswapped);
    return valid;
}

void fusion_clear(fusion_plan *plan)
{
    free(plan->groups);
    free(plan->pairs);
    arena_clear(&plan->memory);
}
