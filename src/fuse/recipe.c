/* Makes the recipe of a group: chooses the data that is held in variables. */
#include "base/hash.h"
#include "fuse/internal.h"

/* Up to this size a work-group runs whatever registers the fused kernel takes. */
enum { SAFE_GROUP_ITEMS = 256 };

/* Held data is loaded behind a branch, unless it is elided. That could part a product from its sum.
 */
static bool is_held(const cwi_group *group, const cwi_usage *usage)
{
    const cwi_item_bytes *bytes = &usage->bytes;
    return usage->can_be_held && usage->launches > 1 && bytes->is_written &&
           bytes->high - bytes->low == (int64_t)usage->parameter->bytes &&
           !bytes->stride[CWI_LOOP_AXIS] && cwi_item_bytes_are_own(bytes) &&
           (!usage->has_loose_reader || cwi_can_elide(group, usage->use));
}

static void hold(const cwi_group *group, const cwi_usage *usage, cwi_group_recipe *made)
{
    const cwi_body *body = group->graph->body;
    const cwi_task *task = &body->tasks.items[group->first];
    const cwi_window *window =
        cwi_slot_window(body, &body->slots.items[task->first_slot + usage->position]);
    cwi_recipe *recipe = &made->recipe;
    int64_t *extras = &made->extras[cwi_recipe_extras(recipe)];
    uint64_t start = (uint64_t)usage->bytes.low - (window ? window->offset : 0);
    for (size_t axis = 0; axis < task->rank; axis++) {
        start -= (uint64_t)usage->bytes.stride[axis] * cwi_task_origin(body, task, axis);
        extras[axis] = usage->bytes.stride[axis];
    }
    extras[0] = (int64_t)start;
    made->held_uses[recipe->held_count] = usage->use;
    recipe->held[recipe->held_count++] =
        (cwi_held){usage->position, usage->bytes.stride[0], cwi_can_elide(group, usage->use)};
}

/* The two sides of an assignment come in either order, so where a stage has the data twice, a write
 * too has to load it. */
static void set_passings(const cwi_body *body, const cwi_task *task, const cwi_stage_traits *traits,
                         const cwi_group_recipe *made, cwi_passing *passings)
{
    unsigned read = 0;
    for (size_t position = 0; position < task->slot_count; position++) {
        const cwi_slot *slot = &body->slots.items[task->first_slot + position];
        passings[position] = (cwi_passing){0};
        for (size_t i = 0; slot->kind == CW_ARG_DATA && i < made->recipe.held_count; i++) {
            if (made->held_uses[i] == body->accesses.items[slot->index].use) {
                passings[position].held = (uint8_t)(i + 1);
                passings[position].writes = traits->writes >> position & 1;
                read |= (unsigned)(traits->reads >> position & 1) << (i + 1);
            }
        }
    }
    for (size_t position = 0; position < task->slot_count; position++) {
        passings[position].reads = read >> passings[position].held & 1;
    }
}

void cwi_group_recipe_of(const cwi_group *group, cwi_group_recipe *made)
{
    const cwi_body *body = group->graph->body;
    const cwi_task *tasks = &body->tasks.items[group->first];
    const uint32_t *local = group->local;
    cwi_recipe *recipe = &made->recipe;
    recipe->stage_count = group->count;
    recipe->held_count = 0;
    recipe->rank = tasks->rank;
    recipe->ends_in_groups = group->traits[group->count - 1]->is_collective;
    made->extras[CWI_EXTRA_ZERO] = 0;
    uint64_t key = cwi_hash_group(CWI_HASH_START, local);
    for (size_t i = 0; i < group->usage_count && recipe->held_count < CWI_MOST_HELD; i++) {
        if (is_held(group, &group->usages[i])) {
            hold(group, &group->usages[i], made);
            const cwi_held *held = &recipe->held[recipe->held_count - 1];
            key = cwi_hash_word(key, (uint64_t)held->stride << 1 | held->is_elided);
        }
    }
    bool is_required = (size_t)local[0] * local[1] * local[2] > SAFE_GROUP_ITEMS;
    cwi_passing *passings = recipe->passings;
    for (size_t i = 0; i < group->count; i++) {
        recipe->stages[i] = (cwi_stage){tasks[i].kernel->facts, tasks[i].kernel->name};
        is_required |= tasks[i].kernel->facts->required_local[0] != 0;
        set_passings(body, &tasks[i], group->traits[i], made, passings);
        key = cwi_hash_word(key, tasks[i].kernel->key);
        for (size_t position = 0; position < tasks[i].slot_count; position++) {
            key = cwi_hash_word(key, passings++->held);
        }
    }
    for (size_t axis = 0; axis < 3; axis++) {
        recipe->required_local[axis] = is_required ? local[axis] : 0;
    }
    made->key = cwi_hash_word(key, recipe->rank);
}
