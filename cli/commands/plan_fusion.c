/* What `clweave plan` says of fusion, as text and as JSON. */
#include "commands/plan_fusion.h"

#include "batch/stats.h"
#include "support/terminal.h"

#include <stdlib.h>

/* The JSON has all. */
enum { MOST_GROUPS = 20, MOST_REASONS = 20, MOST_ALIKE = 4 };

static void print_rest(size_t count, size_t most, const char *what)
{
    if (count > most) {
        printf("  and %zu more %s%s, which --json lists\n", count - most, what,
               plural(count - most));
    }
}

static void print_group(const fusion_group *group)
{
    arena memory = {0};
    const char *names = group->tasks[0]->name;
    for (size_t i = 1; i < group->task_count; i++) {
        names = arena_keep(&memory, text_format("%s + %s (line %u)", names, group->tasks[i]->name,
                                                group->tasks[i]->source->line));
    }
    print_line(
        stdout, "  line %-4u %s: %s", group->tasks[0]->source->line, names,
        group->launches > group->task_count
            ? phrase_of("fused across passes, up to %zu launches in one", group->launches).text
            : "fused into one launch");
    arena_clear(&memory);
}

/* The later pairs that have the same reason, which it marks as told. */
static void print_alike(const fusion_plan *plan, size_t first, bool *is_told)
{
    size_t count = 0;
    for (size_t i = first + 1; i < plan->pair_count; i++) {
        const fusion_pair *pair = &plan->pairs[i];
        if (strcmp(pair->why_unfused, plan->pairs[first].why_unfused) != 0) {
            continue;
        }
        is_told[i] = true;
        if (count++ < MOST_ALIKE) {
            printf("%s line %u after %u", count == 1 ? "              likewise" : ",",
                   pair->later->source->line, pair->earlier->source->line);
        }
    }
    if (count) {
        puts(count > MOST_ALIKE ? phrase_of(", and %zu more", count - MOST_ALIKE).text : "");
    }
}

static void print_pair(const fusion_pair *pair)
{
    unsigned line = pair->later->source->line;
    if (pair->earlier == pair->later) {
        print_line(stdout, "  line %-4u %s is not fused with its previous pass: %s", line,
                   pair->later->name, pair->why_unfused);
    } else {
        print_line(stdout, "  line %-4u %s is not fused with %s (line %u) before it: %s", line,
                   pair->later->name, pair->earlier->name, pair->earlier->source->line,
                   pair->why_unfused);
    }
}

void plan_fusion_print(const fusion_plan *plan)
{
    if (plan->group_count + plan->pair_count) {
        puts("fusion");
    }
    for (size_t i = 0; i < smaller(plan->group_count, MOST_GROUPS); i++) {
        print_group(&plan->groups[i]);
    }
    print_rest(plan->group_count, MOST_GROUPS, "fused group");

    bool *is_told = allocate(plan->pair_count, sizeof *is_told);
    size_t reasons = 0;
    for (size_t i = 0; i < plan->pair_count; i++) {
        if (!is_told[i] && reasons++ < MOST_REASONS) {
            print_pair(&plan->pairs[i]);
            print_alike(plan, i, is_told);
        }
    }
    print_rest(reasons, MOST_REASONS, "unfused pair");
    free(is_told);
}

static json_t *task_json(const fusion_task *task)
{
    return allocated(json_pack("{so sI}", "name", text_to_json(task->name), "line",
                               (json_int_t)task->source->line));
}

json_t *plan_fusion_json(const fusion_plan *plan)
{
    json_t *fused = allocated(json_array());
    for (size_t i = 0; i < plan->group_count; i++) {
        const fusion_group *group = &plan->groups[i];
        json_t *tasks = allocated(json_array());
        for (size_t j = 0; j < group->task_count; j++) {
            json_array_append_new(tasks, task_json(group->tasks[j]));
        }
        json_array_append_new(
            fused, json_pack("{so sI}", "tasks", tasks, "launches", (json_int_t)group->launches));
    }
    json_t *unfused = allocated(json_array());
    for (size_t i = 0; i < plan->pair_count; i++) {
        const fusion_pair *pair = &plan->pairs[i];
        json_array_append_new(unfused, json_pack("{so so so}", "task", task_json(pair->later),
                                                 "after", task_json(pair->earlier), "reason",
                                                 text_to_json(pair->why_unfused)));
    }
    return allocated(json_pack("{so so}", "fused", fused, "unfused", unfused));
}
