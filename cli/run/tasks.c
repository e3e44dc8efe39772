/* Turns the entries of `tasks`, other than loops, into the library's tasks. */
#include "run/builder.h"

#include <stdlib.h>
#include <strings.h>

static bool read_range(builder *state, const node *range, cw_size *size)
{
    const char *text = "0";
    number unused;
    if (range->kind == NODE_TEXT && !value_text(state->names, range, &text)) {
        return false;
    }
    bool is_data = range->kind == NODE_TEXT && node_find(state->subject->work->data, text);
    if (!is_data && number_parse(text, &unused)) {
        return value_size(state->names, range, "the range", size);
    }
    size_t position = 0;
    if (!item_find(state->subject, range, &position)) {
        return false;
    }
    *size = state->subject->arrays[position].layout.size;
    return true;
}

static bool read_split(builder *state, const node *split, size_t *parts)
{
    const char *text = "auto";
    number unused;
    if (!value_text(state->names, split, &text)) {
        return false;
    }
    if (number_parse(text, &unused)) {
        return value_count(state->names, split, "`split`", 1, UINT32_MAX, parts);
    }
    bool is_off = strcasecmp(text, "off") == 0 || strcasecmp(text, "false") == 0;
    *parts = is_off ? CW_SPLIT_OFF : CW_SPLIT_AUTO;
    return is_off || strcmp(text, "auto") == 0 ||
           mistake(state->trouble, split,
                   "`split` is \"%s\", but it must be auto, off or a number of parts", text);
}

static bool read_device(builder *state, const node *device, cw_task_params *params,
                        cw_device **chosen)
{
    const char *text = "";
    if (!value_text(state->names, device, &text)) {
        return false;
    }
    if (strcmp(text, "gpu") == 0 || strcmp(text, "cpu") == 0) {
        params->device_kind = *text == 'g' ? CW_DEVICE_GPU : CW_DEVICE_CPU;
        return true;
    }
    number position;
    bool is_position = number_parse(text, &position) && position.is_integer;
    *chosen = is_position ? cw_runtime_device(state->all->runtime, (size_t)position.integer) : NULL;
    params->devices = (cw_devices){chosen, 1};
    size_t count = cw_runtime_device_count(state->all->runtime);
    return *chosen || mistake(state->trouble, device,
                              "`device` is \"%s\", but it must be gpu, cpu or a position, from 0, "
                              "among the %zu chosen device%s",
                              text, count, plural(count));
}

static bool refuse_count(builder *state, const node *task, const cw_task_params *params,
                         size_t given)
{
    char *list = text_format("%s", "");
    size_t count = 0;
    for (; cw_kernel_parameter(params->kernel, count); count++) {
        char *longer = text_format("%s%s%s", list, count ? ", " : "",
                                   cw_kernel_parameter(params->kernel, count)->name);
        free(list);
        list = longer;
    }
    arena_keep(&state->names->scratch, list);
    return mistake(state->trouble, node_get(task, "args") ? node_get(task, "args") : task,
                   "task \"%s\": the kernel takes %zu argument%s (%s), but `args` has %zu",
                   params->name, count, plural(count), list, given);
}

static bool read_arguments(builder *state, const node *task, cw_task_params *params)
{
    const node *list = node_get(task, "args");
    size_t count = node_count(list);
    if (cw_kernel_parameter(params->kernel, count) ||
        (count && !cw_kernel_parameter(params->kernel, count - 1))) {
        return refuse_count(state, task, params, count);
    }
    cw_arg *args = arena_keep(&state->names->scratch, allocate(count, sizeof *args));
    params->args = cw_args_of(args, count);
    for (size_t i = 0; i < count; i++) {
        const cw_parameter *parameter = cw_kernel_parameter(params->kernel, i);
        if (!read_argument(state, node_at(list, i), parameter, &args[i])) {
            problem_prefix(state->trouble, "task \"%s\", argument %zu (%s)", params->name, i + 1,
                           parameter->name);
            return false;
        }
    }
    return true;
}

static bool find_kernel(builder *state, const node *value, cw_task_params *params)
{
    if (!value_text(state->names, value, &params->name)) {
        return false;
    }
    params->kernel = programs_kernel(state->programs, params->name, state->trouble);
    if (params->kernel && cw_kernel_status(params->kernel) != CW_OK) {
        fail_with_status(state->trouble, cw_kernel_status(params->kernel),
                         cw_kernel_error(params->kernel));
    }
    const char *dot = strrchr(params->name, '.');
    params->name = dot ? dot + 1 : params->name;
    return state->trouble->outcome == OUTCOME_DONE || locate(state->trouble, value);
}

static bool add_kernel(builder *state, const node *task)
{
    scope *names = state->names;
    cw_task_params params = {.struct_size = sizeof params};
    const node *device = node_get(task, "device");
    cw_device *chosen = NULL;
    if (!find_kernel(state, node_get(task, "kernel"), &params) ||
        !value_text(names, node_get(task, "name"), &params.name) ||
        !read_range(state, node_get(task, "range"), &params.range) ||
        !value_size(names, node_get(task, "local"), "the work-group size", &params.local) ||
        !value_size(names, node_get(task, "offset"), "the offset", &params.offset) ||
        !value_flag(names, node_get(task, "round_up"), &params.round_up) ||
        !read_split(state, node_get(task, "split"), &params.split) ||
        (device && !read_device(state, device, &params, &chosen)) ||
        !read_arguments(state, task, &params)) {
        return false;
    }
    if (state->outline) {
        outline_kernel(state, task, params);
    }
    if (state->fusion) {
        fusion_note_launch(state, task, params.name);
    }
    state->kernel_count++;
    state->current->kernels++;
    if (state->gauge) {
        meter_mark(state->gauge, state->kernel_count, &state->current->unmarked, &params);
    }
    cw_graph_add_kernel(state->current->graph, &params);
    return builder_added(state, task);
}

bool find_target(builder *state, const node *name, size_t *position)
{
    return item_find(state->subject, name, position) &&
           (!state->subject->arrays[*position].is_shared ||
            mistake(state->trouble, name, "\"%s\" is shared, and so read-only",
                    state->subject->arrays[*position].name));
}

static bool read_target(builder *state, const node *name, const node *at, size_t *position,
                        cw_arg *arg)
{
    if (!find_target(state, name, position)) {
        return false;
    }
    state->bindings[*position].was_written = true;
    state->residences[*position].is_written = true;
    *arg = cw_write(state->bindings[*position].data, cw_whole());
    return read_region(state, at, *position, CW_WRITE, &arg->region);
}

static bool add_copy(builder *state, const node *task)
{
    const node *at = node_get(task, "at");
    const node *to_at = node_get(task, "to_at") ? node_get(task, "to_at") : at;
    const char *name = NULL;
    size_t from = 0;
    size_t to = 0;
    cw_region region;
    cw_arg target;
    if (!value_text(state->names, node_get(task, "name"), &name) ||
        !item_find(state->subject, node_get(task, "copy"), &from) ||
        !read_region(state, at, from, CW_READ, &region) ||
        !read_target(state, node_get(task, "to"), to_at, &to, &target)) {
        return false;
    }
    builder_outline(state, task, "copy %s to %s", state->subject->arrays[from].name,
                    state->subject->arrays[to].name);
    cw_graph_add_copy(
        state->current->graph,
        cw_task_params(.name = name,
                       .args = CW_ARGS(cw_read(state->bindings[from].data, region), target)));
    return builder_added(state, task);
}

static bool add_fill(builder *state, const node *task)
{
    const char *name = NULL;
    size_t position = 0;
    cw_arg target;
    if (!value_text(state->names, node_get(task, "name"), &name) ||
        !read_target(state, node_get(task, "fill"), node_get(task, "at"), &position, &target)) {
        return false;
    }
    const array *data = &state->subject->arrays[position];
    packed_values values;
    if (!value_numbers(state->names, node_get(task, "value"), data->layout.type, &values)) {
        return false;
    }
    builder_outline(state, task, "fill %s", data->name);
    cw_arg value = cw_vector(data->layout.type, values.count, values.bytes);
    cw_graph_add_fill(state->current->graph,
                      cw_task_params(.name = name, .args = CW_ARGS(target, value)));
    return builder_added(state, task);
}

static bool make_swap(builder *state, const node *pair)
{
    size_t a = 0;
    size_t b = 0;
    if (pair->count != 2) {
        return mistake(state->trouble, pair, "a swap takes two names, not %zu", pair->count);
    }
    if (!find_target(state, node_at(pair, 0), &a) || !find_target(state, node_at(pair, 1), &b)) {
        return false;
    }
    const array *arrays = state->subject->arrays;
    if (!shapes_equal(&arrays[a].layout, &arrays[b].layout)) {
        return mistake(state->trouble, pair,
                       "a swap needs data of one shape, but \"%s\" is %s and \"%s\" is %s",
                       arrays[a].name, shape_phrase(&arrays[a].layout).text, arrays[b].name,
                       shape_phrase(&arrays[b].layout).text);
    }
    builder_outline(state, pair, "swap %s and %s", arrays[a].name, arrays[b].name);
    binding first = state->bindings[a];
    state->bindings[a] = state->bindings[b];
    state->bindings[b] = first;

    state->residences[a].is_swapped = state->residences[b].is_swapped = true;

    /* Neither name has its starting contents any more. */
    state->bindings[a].was_written |= state->purpose == PURPOSE_RUN;
    state->bindings[b].was_written |= state->purpose == PURPOSE_RUN;
    return true;
}

bool add_task(builder *state, const node *task)
{
    if (node_find(task, "kernel")) {
        return add_kernel(state, task);
    }
    if (node_find(task, "swap")) {
        return make_swap(state, node_get(task, "swap"));
    }
    if (node_find(task, "load") || node_find(task, "save")) {
        return node_find(task, "load") ? add_load(state, task) : add_save(state, task);
    }
    return node_find(task, "copy") ? add_copy(state, task) : add_fill(state, task);
}
