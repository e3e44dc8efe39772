/* Turns the entries of a task's `args` into the library's arguments. */
#include "common/kinds.h"
#include "files/convert.h"
#include "job/region.h"
#include "run/builder.h"

static const char *const mode_keys[] = {
    [CW_READ] = "read", [CW_WRITE] = "write", [CW_UPDATE] = "update", [CW_UNUSED] = "unused"};

static bool read_axis(builder *state, const node *entry, cw_mode mode, cw_axis *axis)
{
    const char *text = "";
    return (value_text(state->names, entry, &text) &&
            axis_parse(text, mode == CW_WRITE, axis, state->trouble)) ||
           locate(state->trouble, entry);
}

bool read_region(builder *state, const node *at, size_t position, cw_mode mode, cw_region *region)
{
    const array *data = &state->subject->arrays[position];
    *region = cw_whole();
    if (!at) {
        return true;
    }
    if (node_length(at) != data->layout.size.rank) {
        return mistake(state->trouble, at,
                       "a region has one entry for each axis, but this has %zu and \"%s\" is %s",
                       node_length(at), data->name, shape_phrase(&data->layout).text);
    }
    region->rank = (unsigned)node_length(at);
    for (size_t axis = 0; axis < region->rank; axis++) {
        if (!read_axis(state, node_at(at, axis), mode, &region->axes[axis])) {
            return false;
        }
    }
    return true;
}

static bool read_halo(builder *state, const node *halo, size_t position, cw_region *region)
{
    bool is_flat = region->rank == CW_FLAT;
    size_t rank = is_flat ? 1 : state->subject->arrays[position].layout.size.rank;
    bool is_list = halo->kind == NODE_LIST;
    if (is_list && halo->count != rank) {
        return mistake(state->trouble, halo, "`halo` has %zu entries, but %s has %zu ax%s",
                       halo->count, is_flat ? "a flat region" : "the data", rank,
                       rank == 1 ? "is" : "es");
    }
    for (size_t along = 0; along < rank; along++) {
        cw_axis *axis = &region->axes[along];
        size_t width = 0;
        if (!value_count(state->names, node_at(halo, along), "`halo`", 0, INT64_MAX, &width)) {
            return false;
        }
        if (is_list && width && axis->kind == CW_AXIS_FIXED) {
            return mistake(state->trouble, halo,
                           "a halo widens only axes that follow the launch; write the wider "
                           "interval in `at`, and 0 here");
        }
        if (cwi_follows_launch(axis)) {
            axis_widen(axis, width);
        }
    }
    return true;
}

/* From the keys `at` or `flat`, `halo` and `wrap` of a mapping. */
static bool read_keyed_region(builder *state, const node *map, size_t position, cw_mode mode,
                              cw_region *region)
{
    const node *flat = node_get(map, "flat");
    const node *halo = node_get(map, "halo");
    *region = cw_flat(cw_all());
    return (flat ? read_axis(state, flat, mode, &region->axes[0])
                 : read_region(state, node_get(map, "at"), position, mode, region)) &&
           (!halo || read_halo(state, halo, position, region)) &&
           value_flag(state->names, node_get(map, "wrap"), &region->wrap);
}

static bool read_further(builder *state, const node *list, size_t position, cw_mode mode,
                         const cw_region **further, size_t *count)
{
    if (!list) {
        return true;
    }
    cw_region *regions = arena_keep(&state->names->scratch, allocate(list->count, sizeof *regions));
    *further = regions;
    *count = list->count;
    for (size_t i = 0; i < list->count; i++) {
        const node *each = node_at(list, i);
        if (each->kind == NODE_MAP ? !read_keyed_region(state, each, position, mode, &regions[i])
                                   : !read_region(state, each, position, mode, &regions[i])) {
            return false;
        }
    }
    return true;
}

static bool read_data(builder *state, const node *name, cw_mode mode, const cw_parameter *parameter,
                      size_t *position, cw_arg *arg)
{
    if (!item_find(state->subject, name, position)) {
        return false;
    }
    binding *bound = &state->bindings[*position];
    bool is_shared = state->subject->arrays[*position].is_shared;
    if (is_shared && mode != CW_READ && mode != CW_UNUSED && !parameter->read_only) {
        return mistake(state->trouble, name,
                       "\"%s\" is shared, and so read-only, but the parameter %s would write it; "
                       "give {read: %s}, or make the parameter const",
                       name->text, parameter->name, name->text);
    }

    /* Whatever the mode, since the library widens a read that the kernel's source contradicts. */
    bound->was_written |= !is_shared && !parameter->read_only;
    state->residences[bound - state->bindings].is_written |= !parameter->read_only;
    *arg = cw_access(bound->data, mode, cw_whole());
    return true;
}

static bool read_between(builder *state, const node *map, cw_arg *arg)
{
    const node *rows = node_get(map, "between");
    size_t position = 0;
    if (!rows || !item_find(state->subject, rows, &position)) {
        return !rows;
    }
    arg->between = state->bindings[position].data;
    return true;
}

static bool read_access(builder *state, const node *map, cw_mode mode,
                        const cw_parameter *parameter, cw_arg *arg)
{
    static const char *const readings[] = {"normalized", "integer", NULL};
    size_t position = 0;
    size_t reading = 0;
    bool valid =
        read_data(state, node_get(map, mode_keys[mode]), mode, parameter, &position, arg) &&
        read_keyed_region(state, map, position, mode, &arg->region) &&
        read_between(state, map, arg) &&
        read_further(state, node_get(map, "reads"), position, CW_READ, &arg->reads,
                     &arg->read_count) &&
        read_further(state, node_get(map, "writes"), position, mode, &arg->writes,
                     &arg->write_count) &&
        value_choice(state->names, node_get(map, "as"), "`as`", readings, &reading);
    arg->as_integer = reading == 1;
    return valid;
}

static bool read_reduction(builder *state, const node *map, const cw_parameter *parameter,
                           cw_arg *arg)
{
    static const char *const operations[] = {"sum", "min", "max", NULL};
    size_t operation = 0;
    size_t position = 0;
    return value_choice(state->names, node_get(map, "op"), "`op`", operations, &operation) &&
           read_data(state, node_get(map, "reduce"), (cw_mode)(CW_REDUCE_SUM + operation),
                     parameter, &position, arg);
}

/* Without `type`, the elements are what the parameter points to. */
static bool read_local(builder *state, const node *map, const cw_parameter *parameter, cw_arg *arg)
{
    *arg = cw_local(CW_RECORD, 0);
    if (!value_type(state->names, node_get(map, "type"), &arg->type) ||
        !value_count(state->names, node_get(map, "local"), "`local`", 1, INT32_MAX, &arg->count)) {
        return false;
    }
    arg->count *= arg->type == CW_RECORD ? parameter->bytes : 1;
    return arg->count ||
           mistake(state->trouble, map, "local memory for %s needs a `type`", parameter->type_name);
}

static bool read_sampler(builder *state, const node *map, cw_arg *arg)
{
    static const char *const filters[] = {"nearest", "linear", NULL};
    static const char *const edges[] = {"clamp", "zero", "repeat", "mirror", NULL};
    size_t filter = CW_FILTER_NEAREST;
    size_t edge = CW_EDGE_CLAMP;
    bool normalized = false;
    bool valid =
        value_choice(state->names, node_get(map, "sampler"), "`sampler`", filters, &filter) &&
        value_choice(state->names, node_get(map, "edge"), "`edge`", edges, &edge) &&
        value_flag(state->names, node_get(map, "normalized"), &normalized);
    *arg = cw_sampler((cw_filter)filter, (cw_edge)edge, normalized);
    return valid;
}

static bool read_values(builder *state, const node *value, cw_type type, cw_arg *arg)
{
    packed_values *values = arena_keep(&state->names->scratch, allocate(1, sizeof *values));
    bool valid = value_numbers(state->names, value, type, values);
    *arg = cw_vector(type, values->count, values->bytes);
    return valid;
}

/* A vector takes the element's channels, if there are as many. */
static bool read_value_of(builder *state, const node *name, const cw_parameter *parameter,
                          cw_arg *arg)
{
    size_t position = 0;
    double element[4] = {0};
    if (parameter->kind != CW_PARAMETER_VALUE || parameter->type == CW_RECORD) {
        return mistake(state->trouble, name, "`value_of` gives a number, but the parameter is %s",
                       parameter->type_name);
    }
    if (!item_find(state->subject, name, &position) ||
        !builder_read(state, position, "pass", name, element)) {
        return false;
    }
    const array *data = &state->subject->arrays[position];
    packed_values *values = arena_keep(&state->names->scratch, allocate(1, sizeof *values));
    size_t count = parameter->width == data->layout.channels ? parameter->width : 1;
    *arg = cw_vector(parameter->type, count, values->bytes);
    if (convert_values(data->layout.type, element, parameter->type, values->bytes, count,
                       state->trouble)) {
        return true;
    }
    state->trouble->outcome = OUTCOME_FAILED;
    problem_prefix(state->trouble, "from \"%s\"", data->name);
    return locate(state->trouble, name);
}

static bool read_mapping(builder *state, const node *map, const cw_parameter *parameter,
                         cw_arg *arg)
{
    for (cw_mode mode = CW_READ; mode < COUNT_OF(mode_keys); mode++) {
        if (mode_keys[mode] && node_find(map, mode_keys[mode])) {
            return read_access(state, map, mode, parameter, arg);
        }
    }
    if (node_find(map, "reduce")) {
        return read_reduction(state, map, parameter, arg);
    }
    if (node_find(map, "local")) {
        return read_local(state, map, parameter, arg);
    }
    if (node_find(map, "value_of")) {
        return read_value_of(state, node_get(map, "value_of"), parameter, arg);
    }
    if (node_find(map, "sampler")) {
        return read_sampler(state, map, arg);
    }
    return read_values(state, map->entries[0].value, type_named(map->entries[0].key->text), arg);
}

/* What a plain word or list means follows from the parameter, so data may have any name. */
bool read_argument(builder *state, const node *value, const cw_parameter *parameter, cw_arg *arg)
{
    if (value->kind == NODE_MAP) {
        return read_mapping(state, value, parameter, arg);
    }
    if (value->kind == NODE_NULL) {
        *arg = cw_null();
        return true;
    }
    const char *text = "";
    if (value->kind == NODE_TEXT && !value_text(state->names, value, &text)) {
        return false;
    }
    number unused;
    bool is_number = value->kind == NODE_LIST || number_parse(text, &unused);
    bool is_data = value->kind == NODE_TEXT && node_find(state->subject->work->data, text);
    bool takes_value = parameter->kind == CW_PARAMETER_VALUE;
    if (takes_value && parameter->type == CW_RECORD) {
        return mistake(state->trouble, value,
                       "a job cannot give %s, a struct, by value; take its fields as parameters, "
                       "or a pointer to it",
                       parameter->type_name);
    }

    /* An argument of the wrong kind is passed on, for the library to say what it takes instead. */
    if (takes_value ? is_number || !is_data : is_number && !is_data) {
        return read_values(state, value, takes_value ? parameter->type : CW_F64, arg);
    }
    size_t position = 0;
    return read_data(state, value, CW_AUTO, parameter, &position, arg);
}
