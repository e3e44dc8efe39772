/* Describes a job's tasks for `clweave plan`. */
#include "run/builder.h"
#include "run/contents.h"

#include <stdlib.h>

/* Where a line's text starts, and how much further that is in a loop or under a task. */
enum { MARGIN = 12, INDENT = 2 };

void builder_outline(const builder *state, const node *source, const char *format, ...)
{
    if (!state->outline) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    print_line(state->outline, "  line %-4u %*s%s", source->line,
               (int)state->position.depth * INDENT, "", text);
    free(text);
}

static int detail_margin(const builder *state)
{
    return MARGIN + ((int)state->position.depth + 1) * INDENT;
}

/* The library knows data by the name that it had before any swap. So it is asked about stand-ins,
 * which have the present names, and take no memory. */
static cw_data *stand_in_for(builder *state, cw_data *given, cw_data **stand_ins)
{
    for (size_t position = 0; given && position < state->subject->array_count; position++) {
        const array *data = &state->subject->arrays[position];
        if (given == state->bindings[position].data && !data->is_shared &&
            (stand_ins[position] ||
             contents_create(state->all->runtime, state->subject, data, &stand_ins[position]))) {
            return stand_ins[position];
        }
    }
    return given;
}

static cw_args use_stand_ins(builder *state, cw_args given, cw_data **stand_ins)
{
    cw_arg *args = arena_keep(&state->names->scratch, allocate(given.count, sizeof *args));
    for (size_t i = 0; i < given.count; i++) {
        args[i] = given.items[i];
        args[i].data = stand_in_for(state, args[i].data, stand_ins);
        args[i].between = stand_in_for(state, args[i].between, stand_ins);
    }
    return cw_args_of(args, given.count);
}

static phrase split_phrase(const cw_task_plan *plan, size_t split)
{
    static const char *const axes[] = {"",  "x",      "y",      "x or y",
                                       "z", "x or z", "y or z", "x, y or z"};
    if (split > CW_SPLIT_OFF) {
        return phrase_of("in %zu parts", split);
    }
    if (split == CW_SPLIT_OFF) {
        return phrase_of("not split");
    }
    return plan->split_axes ? phrase_of("can be split along %s", axes[plan->split_axes % 8])
                            : phrase_of("cannot be split: ");
}

static void outline_unread(builder *state, const cw_kernel *kernel, const char *why)
{
    const node *declared = programs_source(state->programs, kernel);
    const char *text =
        arena_keep(&state->subject->memory,
                   text_format("the program of line %u is not read: %s", declared->line, why));
    for (size_t i = 0; i < state->unread_count; i++) {
        if (strcmp(state->unread[i], text) == 0) {
            return;
        }
    }
    state->unread = grow(state->unread, state->unread_count, sizeof *state->unread);
    state->unread[state->unread_count++] = text;
    print_line(state->outline, "%*s# %s", detail_margin(state), "", text);
}

/* Why a program is not read is said once, and so left out of each task's reason. */
static const char *reason_for_whole(builder *state, const cw_task_plan *plan)
{
    arena *scratch = &state->names->scratch;
    const char *aside = arena_keep(scratch, text_format(" (%s)", plan->why_unread));
    const char *found = strstr(plan->why_whole, aside);
    return found ? arena_keep(scratch, text_format("%.*s%s", (int)(found - plan->why_whole),
                                                   plan->why_whole, found + strlen(aside)))
                 : plan->why_whole;
}

/* Notes are YAML's comments, so that a whole line can be pasted into a job. */
static void outline_plan(builder *state, const node *task, const cw_task_params *params,
                         const cw_task_plan *plan)
{
    bool gives_reason = params->split == CW_SPLIT_AUTO && !plan->split_axes;
    builder_outline(state, task, "%s over %s, %s%s", params->name, size_phrase(params->range).text,
                    split_phrase(plan, params->split).text,
                    gives_reason ? reason_for_whole(state, plan) : "");
    if (*plan->why_unread) {
        outline_unread(state, params->kernel, plan->why_unread);
    }
    for (size_t i = 0; i < plan->argument_count; i++) {
        const cw_argument_plan *argument = plan->arguments[i];
        if (*argument->text) {
            print_line(state->outline, "%*s%s%s%s", detail_margin(state), "", argument->text,
                       *argument->note ? "  # " : "", argument->note);
        }
    }
}

void outline_kernel(builder *state, const node *task, cw_task_params params)
{
    size_t count = state->subject->array_count;
    cw_data **stand_ins = arena_keep(&state->names->scratch, allocate(count, sizeof *stand_ins));
    params.args = use_stand_ins(state, params.args, stand_ins);
    cw_graph *trial = cw_graph_create(state->all->runtime);
    cw_graph_number_tasks(trial, false);
    const cw_task_plan *plan = cw_graph_explain(trial, cw_graph_add_kernel(trial, &params));
    if (plan) {
        outline_plan(state, task, &params, plan);
    }
    cw_graph_release(trial);
    for (size_t i = 0; i < count; i++) {
        cw_data_release(stand_ins[i]);
    }
}
