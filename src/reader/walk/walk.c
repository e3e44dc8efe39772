/* Starts a walk at a kernel's parameters, and bounds it. */
#include "reader/walk/internal.h"

enum { MOST_STEPS = 4 << 20, MOST_FIELDS = 256 };

void cwi_give_up(cwi_walk *walk, const char *format, ...)
{
    if (walk->has_stopped) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    char *text = cwi_vformat(format, arguments);
    va_end(arguments);
    cwi_source_line line = cwi_listing_line(walk->listing, walk->location);
    walk->facts->unknown = cwi_phrase_of("%s %s", cwi_line_phrase(&line).text, text ? text : "");
    walk->lacks_memory = !text;
    walk->has_stopped = true;
    free(text);
}

bool cwi_walk_got(cwi_walk *walk, bool allocated)
{
    walk->lacks_memory |= !allocated;
    walk->has_stopped |= !allocated;
    return allocated;
}

bool cwi_walk_goes_on(cwi_walk *walk, size_t steps)
{
    walk->steps += steps;
    if (walk->steps > MOST_STEPS) {
        cwi_give_up(walk, "lies past the %d million steps that a kernel is followed for",
                    MOST_STEPS >> 20);
    }
    return !walk->has_stopped;
}

static cwi_expression scalar(cwi_walk *walk, size_t parameter, const cwi_ir_type *type,
                             size_t offset)
{
    size_t count = cwi_lane_count(type);
    if (type->kind == CWI_IR_INTEGER && type->bits > 1) {
        return cwi_make(walk, (cwi_expression_node){.operation = CWI_SCALAR,
                                                    .bits = type->bits,
                                                    .index = (uint32_t)parameter,
                                                    .value = (int64_t)offset});
    }
    cwi_expression lanes[CWI_MOST_LANES];
    for (size_t lane = 0; lane < count; lane++) {
        lanes[lane] = scalar(walk, parameter, type->element, offset + lane * type->element->size);
    }
    return count ? cwi_lanes(walk, lanes, count)
                 : cwi_unknown_of(walk, type, CWI_ON_FLOAT_ARGUMENT);
}

static void store_fields(cwi_walk *walk, size_t parameter, cwi_expression object,
                         const cwi_ir_type *type, size_t offset, size_t *left)
{
    if (type->kind != CWI_IR_STRUCT && type->kind != CWI_IR_ARRAY) {
        cwi_expression at = cwi_move_pointer(walk, object, cwi_constant(walk, 64, (int64_t)offset));
        cwi_private_store(walk, at, type->size, scalar(walk, parameter, type, offset), CWI_TRUE);
        return;
    }
    for (size_t i = 0; i < type->count && *left; i++) {
        const cwi_ir_type *field = type->fields ? type->fields[i].type : type->element;
        --*left;
        store_fields(walk, parameter, object, field,
                     offset + (type->fields ? type->fields[i].offset : i * field->size), left);
    }
}

static cwi_expression parameter_value(cwi_walk *walk, const cwi_operand *parameter, size_t position)
{
    const cwi_ir_type *type = parameter->type;
    if (parameter->by_value) {
        cwi_expression object = cwi_private_create(walk, parameter->by_value->size);
        store_fields(walk, position, object, parameter->by_value, 0, &(size_t){MOST_FIELDS});
        return object;
    }
    if (type->kind != CWI_IR_POINTER && type->kind != CWI_IR_HANDLE) {
        return scalar(walk, position, type, 0);
    }
    return cwi_pointer(walk, type->space == CWI_IN_LOCAL ? CWI_TO_LOCAL : CWI_TO_PARAMETER,
                       position, cwi_constant(walk, 64, 0));
}

static void walk_function(cwi_walk *walk, const cwi_function *kernel)
{
    cwi_expression *arguments = cwi_alloc(kernel->parameter_count, sizeof *arguments);
    if (cwi_walk_got(walk, arguments && cwi_nodes_open(walk) &&
                               CWI_PUSH(walk->loops, (cwi_loop_facts){0}))) {
        walk->path.guard = CWI_TRUE;
        for (size_t i = 0; i < kernel->parameter_count; i++) {
            arguments[i] = parameter_value(walk, &kernel->parameters[i], i);
        }
        walk->facts->parameter_count = kernel->parameter_count;
        cwi_call_function(walk, kernel, arguments);
        cwi_conclude(walk);
    }
    free(arguments);
}

bool cwi_walk_kernel(cwi_listing *listing, const char *name, cwi_code_facts *facts)
{
    cwi_walk walk = {.listing = listing, .facts = facts};
    cw_status failure = CW_OK;
    const cwi_function *kernel =
        cwi_listing_function(listing, (cwi_word){name, strlen(name)}, &failure);
    if (kernel) {
        walk_function(&walk, kernel);
    } else {
        facts->unknown = cwi_phrase_of(failure ? "Clang's listing of \"%s\" was not understood"
                                               : "Clang sees no kernel \"%s\" in the source",
                                       name);
    }
    free(walk.nodes.items);
    free(walk.depths.items);
    free(walk.table);
    free(walk.memos);
    free(walk.privates.items);
    free(walk.cells.items);
    free((void *)walk.tables.items);
    free(walk.path.cells.items);
    free(walk.loops.items);
    free(walk.sightings.items);
    return !walk.lacks_memory && failure != CW_ERROR_NO_MEMORY;
}
