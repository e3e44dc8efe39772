/* Checks a task's arguments against what it takes, and stores them. */
#include "base/hash.h"
#include "base/params.h"
#include "graph/draft.h"

/* The kernel's parameter for the argument at hand; NULL in other tasks. */
static const cw_parameter *parameter_of(const cwi_draft *draft)
{
    const cw_kernel *kernel = draft->task->kernel;
    return kernel ? &kernel->facts->parameters[draft->position] : NULL;
}

static cwi_phrase value_phrase(cw_type type, size_t count)
{
    if (type == CW_RECORD) {
        return cwi_phrase_of("a struct of %zu bytes", count);
    }
    return count == 1 ? cwi_phrase_of("one %s", cw_type_name(type))
                      : cwi_phrase_of("%zu values of %s", count, cw_type_name(type));
}

static bool check_kind(cwi_draft *draft, const cw_arg *arg)
{
    static const char *const kinds[] = {"nothing",      "data",      "a value",
                                        "local memory", "a sampler", "a null pointer"};
    static const cw_arg_kind takes[] = {
        [CW_PARAMETER_VALUE] = CW_ARG_VALUE,     [CW_PARAMETER_GLOBAL] = CW_ARG_DATA,
        [CW_PARAMETER_CONSTANT] = CW_ARG_DATA,   [CW_PARAMETER_LOCAL] = CW_ARG_LOCAL,
        [CW_PARAMETER_IMAGE2D] = CW_ARG_DATA,    [CW_PARAMETER_IMAGE3D] = CW_ARG_DATA,
        [CW_PARAMETER_SAMPLER] = CW_ARG_SAMPLER,
    };
    if (arg->kind < CW_ARG_DATA || arg->kind > CW_ARG_NULL || (unsigned)arg->type > CW_F64 ||
        (unsigned)arg->mode > CW_UNUSED) {
        return cwi_reject(draft,
                          "it is not an argument; make it with cw_read, cw_f32 or their like");
    }
    const cw_parameter *parameter = parameter_of(draft);
    if (!parameter) {
        return arg->kind == CW_ARG_DATA || arg->kind == CW_ARG_VALUE ||
               cwi_reject(draft, "only a kernel takes %s", kinds[arg->kind]);
    }
    if (parameter->kind == CW_PARAMETER_UNSUPPORTED) {
        return cwi_reject(draft, "parameters of type %s are not supported", parameter->type_name);
    }
    bool is_pointer =
        parameter->kind == CW_PARAMETER_GLOBAL || parameter->kind == CW_PARAMETER_CONSTANT;
    return takes[parameter->kind] == arg->kind || (is_pointer && arg->kind == CW_ARG_NULL) ||
           cwi_reject(draft, "the kernel declares %s, which takes %s, but it was given %s",
                      parameter->type_name, kinds[takes[parameter->kind]], kinds[arg->kind]);
}

/* The data that a fill task writes, if the argument at hand is its value. */
static const cw_data *filled_data(const cwi_draft *draft)
{
    if (draft->task->kind != CWI_TASK_FILL || draft->task->access_count == 0) {
        return NULL;
    }
    return cwi_access_data(draft->body, cwi_task_accesses(draft->body, draft->task));
}

/* Gives the size that the value takes as it is stored: a 3-vector is padded, a fill repeated. */
static bool check_value(cwi_draft *draft, const cw_arg *arg, size_t *given, size_t *stored)
{
    size_t unit = CWI_MAX(cw_type_bytes(arg->type), 1);
    if (arg->count == 0 || arg->count > INT32_MAX / unit ||
        (!arg->values && arg->count * unit > sizeof arg->scalar)) {
        return cwi_reject(draft, "its value is missing, empty or too large");
    }
    *given = *stored = arg->count * unit;
    const cw_parameter *parameter = parameter_of(draft);
    const cw_data *filled = filled_data(draft);
    if (parameter) {
        *stored = parameter->bytes ? parameter->bytes : *given;
        bool same = arg->type == parameter->type && arg->count == parameter->width;
        if (arg->type == CW_RECORD ? *given != *stored : !same) {
            size_t count = parameter->type == CW_RECORD ? parameter->bytes : parameter->width;
            return cwi_reject(draft, "the kernel declares %s, which is %s, but it was given %s",
                              parameter->type_name, value_phrase(parameter->type, count).text,
                              value_phrase(arg->type, arg->count).text);
        }
    } else if (filled) {
        *stored = filled->element_bytes;
        bool one_for_all = arg->type != CW_RECORD && arg->count == 1;
        if (arg->type != filled->type || (*given != *stored && !one_for_all)) {
            size_t count = filled->type == CW_RECORD ? *stored : filled->channels;
            return cwi_reject(draft, "an element of \"%s\" is %s, but the value is %s",
                              filled->name, value_phrase(filled->type, count).text,
                              value_phrase(arg->type, arg->count).text);
        }
    }
    return true;
}

static void store_value(cwi_draft *draft, const cw_arg *arg, const cwi_slot *slot, size_t given)
{
    char *to = &draft->body->bytes.items[slot->index];
    size_t end = filled_data(draft) ? slot->bytes : given;
    for (size_t at = 0; at < end; at += given) {
        memcpy(to + at, arg->values ? arg->values : arg->scalar, given);
    }
}

static bool add_value(cwi_draft *draft, const cw_arg *arg, cwi_slot *slot)
{
    size_t given = 0;
    size_t stored = 0;
    if (!check_value(draft, arg, &given, &stored) ||
        !cwi_draft_reserve(draft, stored, &slot->index)) {
        return false;
    }
    slot->type = (uint8_t)arg->type;
    slot->bytes = (uint32_t)stored;
    store_value(draft, arg, slot, given);
    return true;
}

static bool may_point_to(const cw_parameter *parameter, cw_type type)
{
    return parameter->type == type || parameter->type == CW_RECORD || cw_type_bytes(type) <= 1;
}

static bool add_local(cwi_draft *draft, const cw_arg *arg, cwi_slot *slot)
{
    const cw_parameter *parameter = parameter_of(draft);
    size_t unit = CWI_MAX(cw_type_bytes(arg->type), 1);
    if (arg->count == 0 || arg->count > INT32_MAX / unit) {
        return cwi_reject(draft, "%zu elements of local memory are %s", arg->count,
                          arg->count ? "more than any device has" : "too few; give at least 1");
    }
    if (parameter && !may_point_to(parameter, arg->type)) {
        return cwi_reject(draft, "the kernel declares %s, but the local memory is of %s",
                          parameter->type_name, cw_type_name(arg->type));
    }
    slot->bytes = (uint32_t)(arg->count * unit);
    draft->local_bytes += slot->bytes;
    return true;
}

static bool add_sampler(cwi_draft *draft, const cw_arg *arg, cwi_slot *slot)
{
    if ((unsigned)arg->filter > CW_FILTER_LINEAR || (unsigned)arg->edge > CW_EDGE_MIRROR) {
        return cwi_reject(draft, "its filter or edge is of no known kind");
    }
    if ((arg->edge == CW_EDGE_REPEAT || arg->edge == CW_EDGE_MIRROR) && !arg->normalized) {
        return cwi_reject(draft, "a sampler that repeats or mirrors needs normalized coordinates");
    }
    if (!cwi_draft_reserve(draft, sizeof(cwi_sampler), &slot->index)) {
        return false;
    }
    cwi_sampler *sampler = (void *)&draft->body->bytes.items[slot->index];
    sampler->filter = arg->filter;
    sampler->edge = arg->edge;
    sampler->normalized = arg->normalized;
    slot->bytes = sizeof *sampler;
    return true;
}

static bool check_pointer(cwi_draft *draft, const cw_parameter *parameter, const cw_data *data)
{
    if (!may_point_to(parameter, data->type)) {
        return cwi_reject(draft, "the kernel declares %s, which points to %s, but \"%s\" holds %s",
                          parameter->type_name, cw_type_name(parameter->type), data->name,
                          cw_type_name(data->type));
    }
    if (parameter->width == 3 && data->channels == 3) {
        return cwi_reject(
            draft,
            "%s strides by four values, but \"%s\" has three packed channels; give it "
            "four channels, or take a pointer to scalars and use vload3",
            parameter->type_name, data->name);
    }
    if (data->type == CW_RECORD && parameter->bytes && data->element_bytes % parameter->bytes) {
        return cwi_reject(draft, "%s points to %zu bytes, but a record of \"%s\" has %zu",
                          parameter->type_name, parameter->bytes, data->name, data->element_bytes);
    }
    return true;
}

static bool check_image(cwi_draft *draft, const cw_parameter *parameter, const cw_arg *arg,
                        cwi_slot *slot)
{
    const cw_data *data = arg->data;
    size_t bytes = cw_type_bytes(data->type);
    bool is_float = cwi_is_float(data->type);
    slot->image_rank = parameter->kind == CW_PARAMETER_IMAGE2D ? 2 : 3;
    slot->as_integer = arg->as_integer && bytes <= 2;
    if (data->whole.rank != slot->image_rank) {
        return cwi_reject(draft, "an %s needs data of %u dimensions, but \"%s\" has %zu",
                          parameter->type_name, slot->image_rank, data->name, data->whole.rank);
    }
    if (bytes == 0 || bytes == 8) {
        return cwi_reject(draft, "no image holds %s; use a narrower type, or a pointer",
                          cw_type_name(data->type));
    }
    if (arg->as_integer && is_float) {
        return cwi_reject(draft, "\"%s\" holds %s, so it cannot be an image of integers",
                          data->name, cw_type_name(data->type));
    }
    if (cwi_mode_reduces(arg->mode)) {
        return cwi_reject(draft, "an image cannot be reduced into; use a pointer");
    }
    cw_box range = cwi_task_range(draft->task);
    if (data->bytes == 0 && cwi_box_volume(&range)) {
        return cwi_reject(draft, "\"%s\" is empty, and an image cannot be", data->name);
    }
    size_t padded = cwi_box_volume(&data->whole) * bytes * 4;
    draft->body->footprint += CWI_MIN(padded, SIZE_MAX / 2 - draft->body->footprint);
    draft->body->largest = CWI_MAX(draft->body->largest, padded);
    return true;
}

static bool check_mode(cwi_draft *draft, const cw_arg *arg, cw_mode mode)
{
    const cw_parameter *parameter = parameter_of(draft);
    if (mode == CW_UNUSED) {
        return (parameter && !arg->read_count && !arg->write_count) ||
               cwi_reject(draft, "only a kernel's argument can be unused, and it takes no regions");
    }
    if (arg->write_count &&
        (!arg->writes || !parameter || mode == CW_READ || cwi_mode_reduces(mode))) {
        return cwi_reject(draft,
                          "further writes need their regions, a kernel, and a write or an update");
    }
    if (parameter && parameter->read_only && mode != CW_READ) {
        return cwi_reject(draft, "the kernel can only read this parameter; declare it as a read");
    }
    if (parameter && parameter->write_only && (mode == CW_READ || arg->read_count)) {
        return cwi_reject(draft, "the kernel can only write this image; declare it as a write");
    }
    if (arg->data->read_only && mode != CW_READ && !(parameter && cwi_is_bare(arg))) {
        return cwi_reject(draft, "\"%s\" is read-only, but this would write it%s", arg->data->name,
                          mode == CW_AUTO ? "; declare it as a read, or make the parameter const"
                                          : "");
    }
    if (cwi_mode_reduces(mode) && (!parameter || arg->data->type == CW_RECORD || arg->read_count)) {
        return cwi_reject(draft, "a reduction needs a kernel, numeric data and no further reads");
    }
    if (arg->read_count && (!arg->reads || !parameter)) {
        return cwi_reject(draft, "its further reads are NULL, or the task is not a kernel");
    }
    return true;
}

static bool add_window(cwi_draft *draft, cwi_slot *slot)
{
    if (!cwi_draft_reserve(draft, sizeof(cwi_window), &slot->bytes)) {
        return false;
    }
    memcpy(&draft->body->bytes.items[slot->bytes++], &draft->windows[draft->position],
           sizeof(cwi_window));
    return true;
}

static bool add_data(cwi_draft *draft, const cw_arg *arg, cwi_slot *slot)
{
    if (!cwi_draft_accepts(draft, arg->data ? &arg->data->object : NULL, "data") || !arg->data) {
        return false;
    }
    const cw_parameter *parameter = parameter_of(draft);
    cw_mode mode = arg->mode == CW_AUTO && parameter && parameter->read_only ? CW_READ : arg->mode;
    bool is_image = parameter && cwi_is_image(parameter);
    if (!check_mode(draft, arg, mode)) {
        return false;
    }
    if (arg->as_integer && !is_image) {
        return cwi_reject(draft, "only an image can be taken as integers");
    }
    if (draft->windows && draft->windows[draft->position].element_bytes) {
        /* The type that counts is the view's, which has been checked. */
        if (!add_window(draft, slot)) {
            return false;
        }
    } else if (parameter && !(is_image ? check_image(draft, parameter, arg, slot)
                                       : check_pointer(draft, parameter, arg->data))) {
        return false;
    }
    slot->index = (uint32_t)draft->body->accesses.count;
    const cwi_window *window = cwi_slot_window(draft->body, slot);
    slot->is_bare = parameter && (window ? window->is_bare : cwi_is_bare(arg));
    bool added = cwi_draft_access(draft, arg->data, mode, &arg->region);
    for (size_t i = 0; added && i < arg->write_count; i++) {
        added = cwi_draft_access(draft, arg->data, mode, &arg->writes[i]);
    }
    for (size_t i = 0; added && i < arg->read_count; i++) {
        added = cwi_draft_access(draft, arg->data, CW_READ, &arg->reads[i]);
    }
    return added && (!arg->between || cwi_draft_between(draft, arg, slot));
}

static bool check_list(cwi_draft *draft, cw_args args)
{
    if (args.count > CWI_MOST_ARGUMENTS) {
        return cwi_reject(draft, "it has %zu arguments; the limit is %d", args.count,
                          CWI_MOST_ARGUMENTS);
    }
    if (args.count && (!args.items || args.stride < offsetof(cw_arg, writes))) {
        return cwi_reject(draft, "its arguments lack their items or their stride; use cw_args_of");
    }
    return true;
}

/* The argument at `index`; one from a newer header is first cut down into `spare`. */
static const cw_arg *read_argument(cwi_draft *draft, cw_args args, size_t index, cw_arg *spare)
{
    const cw_arg *arg = (const void *)((const char *)args.items + index * args.stride);
    if (args.stride != sizeof *arg) {
        if (!cwi_read_struct(spare, sizeof *spare, arg, args.stride)) {
            cwi_reject(draft, "it sets a field that clweave %s does not have", cw_version());
            return NULL;
        }
        arg = spare;
    }
    return check_kind(draft, arg) ? arg : NULL;
}

static bool add_argument(cwi_draft *draft, const cw_arg *arg, cwi_slot *slot)
{
    *slot = (cwi_slot){.kind = (uint8_t)arg->kind};
    switch (arg->kind) {
    case CW_ARG_DATA:
        return add_data(draft, arg, slot);
    case CW_ARG_VALUE:
        return add_value(draft, arg, slot);
    case CW_ARG_LOCAL:
        return add_local(draft, arg, slot);
    case CW_ARG_NULL:
        return true;
    default:
        return add_sampler(draft, arg, slot);
    }
}

/* Values are stored in whole, padded words. */
static void hash_values(cwi_draft *draft)
{
    const cwi_body *body = draft->body;
    uint64_t hash = 0;
    for (size_t i = 0; i < draft->task->slot_count; i++) {
        const cwi_slot *slot = &body->slots.items[draft->task->first_slot + i];
        for (size_t at = 0; slot->kind == CW_ARG_VALUE && at < slot->bytes; at += sizeof hash) {
            uint64_t word = 0;
            memcpy(&word, &body->bytes.items[slot->index + at], sizeof word);
            hash = cwi_hash_word(hash, word);
        }
    }
    draft->task->values = (uint32_t)hash;
}

bool cwi_draft_arguments(cwi_draft *draft, cw_args args)
{
    cwi_body *body = draft->body;
    const cw_kernel *kernel = draft->task->kernel;
    if (kernel && args.count != kernel->facts->parameter_count) {
        return cwi_reject(draft, "kernel \"%s\" takes %zu argument%s, but it was given %zu",
                          kernel->name, kernel->facts->parameter_count,
                          kernel->facts->parameter_count == 1 ? "" : "s", args.count);
    }
    if (!check_list(draft, args)) {
        return false;
    }
    if (body->slots.count >= INT32_MAX || !CWI_RESERVE(body->slots, args.count)) {
        return cwi_reject_memory(draft);
    }
    for (draft->position = 0; draft->position < args.count; draft->position++) {
        cw_arg spare;
        const cw_arg *arg = read_argument(draft, args, draft->position, &spare);
        if (!arg || !add_argument(draft, arg, &body->slots.items[body->slots.count])) {
            return false;
        }
        body->slots.count++;
        draft->task->slot_count++;
    }
    draft->position = CWI_NO_POSITION;
    hash_values(draft);
    return cwi_draft_rows(draft);
}

static bool replace_value(cwi_draft *draft, const cw_arg *arg)
{
    const cwi_slot *slot = &draft->body->slots.items[draft->task->first_slot + draft->position];
    if (slot->kind != CW_ARG_VALUE || arg->kind != CW_ARG_VALUE) {
        return cwi_reject(draft, "only a value can be replaced, and only by a value");
    }
    size_t given = 0;
    size_t stored = 0;
    if (!check_value(draft, arg, &given, &stored)) {
        return false;
    }
    if (stored != slot->bytes || (!draft->task->kernel && arg->type != slot->type)) {
        return cwi_reject(draft, "the new value differs from the old one in type or size");
    }
    store_value(draft, arg, slot, given);
    return true;
}

bool cwi_draft_values(cwi_draft *draft, size_t first, cw_args values)
{
    size_t count = draft->task->slot_count;
    if (first > count || values.count > count - first) {
        return cwi_reject(draft,
                          "it has %zu arguments, so %zu from position %zu cannot be replaced",
                          count, values.count, first);
    }
    if (!check_list(draft, values)) {
        return false;
    }
    for (size_t i = 0; i < values.count; i++) {
        draft->position = first + i;
        cw_arg spare;
        const cw_arg *arg = read_argument(draft, values, i, &spare);
        if (!arg || !replace_value(draft, arg)) {
            return false;
        }
    }
    hash_values(draft);
    return true;
}
