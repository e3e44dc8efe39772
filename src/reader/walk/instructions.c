/* Gives the value of an instruction. */
#include "reader/walk/internal.h"

static cwi_expression variable_address(cwi_walk *walk, const cwi_operand *operand)
{
    cwi_expression offset =
        operand->number ? cwi_unknown(walk, 64, CWI_ON_GUESS) : cwi_constant(walk, 64, 0);
    if (!operand->table) {
        return cwi_pointer(walk, operand->space == CWI_IN_LOCAL ? CWI_TO_LOCAL : CWI_TO_VARIABLE,
                           operand->space, offset);
    }
    size_t index = 0;
    while (index < walk->tables.count && walk->tables.items[index] != operand->table) {
        index++;
    }
    if (index == walk->tables.count) {
        cwi_walk_got(walk, CWI_PUSH(walk->tables, operand->table));
    }
    return cwi_pointer(walk, CWI_TO_TABLE, index, offset);
}

/* Of a literal float, or of any lane of a vector of those. */
static bool may_be_one(const cwi_operand *operand)
{
    bool may = operand->is_one;
    for (size_t lane = 0; operand->lanes && lane < operand->type->count; lane++) {
        may |= operand->lanes[lane].is_one;
    }
    return may;
}

cwi_expression cwi_operand_value(cwi_walk *walk, const cwi_frame *frame, const cwi_operand *operand)
{
    const cwi_ir_type *type = operand->type;
    size_t count = cwi_lane_count(type);
    if (operand->kind == CWI_OPERAND_REGISTER) {
        cwi_expression value = frame->registers[operand->number];
        return value == UINT32_MAX ? cwi_unknown_of(walk, type, CWI_ON_GUESS)
                                   : cwi_as_type(walk, value, type);
    }
    if (operand->kind == CWI_OPERAND_VARIABLE) {
        return variable_address(walk, operand);
    }
    if (operand->kind == CWI_OPERAND_INTEGER && type->kind == CWI_IR_INTEGER) {
        return cwi_constant(walk, type->bits, operand->number);
    }
    if (operand->kind == CWI_OPERAND_INTEGER &&
        (type->kind == CWI_IR_POINTER || type->kind == CWI_IR_HANDLE)) {
        return cwi_pointer(walk, CWI_TO_NOTHING, 0, cwi_constant(walk, 64, 0));
    }
    if (count == 0 || operand->kind == CWI_OPERAND_OTHER) {
        return cwi_unknown_of(walk, type, may_be_one(operand) ? 0 : CWI_IS_NOT_ONE);
    }
    cwi_expression lanes[CWI_MOST_LANES];
    for (size_t lane = 0; lane < count; lane++) {
        lanes[lane] = operand->lanes ? cwi_operand_value(walk, frame, &operand->lanes[lane])
                                     : cwi_constant(walk, type->element->bits, operand->number);
    }
    return cwi_lanes(walk, lanes, count);
}

typedef struct step {
    const cwi_instruction *instruction;
    const cwi_operand *operands;
    const cwi_expression *values;
} step;

static cwi_expression opaque(cwi_walk *walk, const step *now)
{
    unsigned depends = 0;
    for (size_t i = 0; i < now->instruction->operand_count; i++) {
        depends |= cwi_node_at(walk, now->values[i]).depends;
    }
    if (now->instruction->opcode == CWI_OP_OPAQUE) {
        depends = cwi_note_arithmetic(walk, now->instruction, now->instruction->name, now->values,
                                      depends);
    }
    return cwi_unknown_of(walk, now->instruction->type, depends);
}

static cwi_expression compute_lane(cwi_walk *walk, const step *now, size_t lane)
{
    const cwi_instruction *instruction = now->instruction;
    cwi_expression values[3] = {0};
    for (size_t i = 0; i < CWI_MIN(instruction->operand_count, 3); i++) {
        values[i] =
            cwi_lane(walk, now->values[i], lane, cwi_element_of(now->operands[i].type)->bits);
    }
    if (instruction->opcode == CWI_OP_SELECT) {
        return cwi_select(walk, values[0], values[1], values[2]);
    }
    if (cwi_operand_count(instruction->operation) == 1) {
        return cwi_resize(walk, values[0], cwi_element_of(instruction->type)->bits,
                          instruction->operation == CWI_EXTEND);
    }
    cwi_expression result = cwi_compute(walk, instruction->operation, values[instruction->swaps],
                                        values[!instruction->swaps]);
    return instruction->negates ? cwi_not(walk, result) : result;
}

static cwi_expression compute(cwi_walk *walk, const step *now)
{
    const cwi_instruction *instruction = now->instruction;
    const cwi_ir_type *first = now->operands[0].type;
    if (instruction->opcode == CWI_OP_SELECT && first->kind == CWI_IR_INTEGER) {
        return cwi_select(walk, now->values[0], now->values[1], now->values[2]);
    }
    if (instruction->opcode == CWI_OP_COMPARE && first->kind == CWI_IR_POINTER &&
        instruction->operand_count == 2) {
        cwi_expression result =
            cwi_compare_pointers(walk, instruction->operation, now->values[instruction->swaps],
                                 now->values[!instruction->swaps]);
        return instruction->negates ? cwi_not(walk, result) : result;
    }
    size_t count = cwi_lane_count(instruction->type);
    if (cwi_element_of(first)->kind != CWI_IR_INTEGER ||
        (!count && instruction->type->kind != CWI_IR_INTEGER)) {
        return opaque(walk, now);
    }
    cwi_expression lanes[CWI_MOST_LANES];
    for (size_t lane = 0; lane < CWI_MAX(count, 1); lane++) {
        lanes[lane] = compute_lane(walk, now, lane);
    }
    return count ? cwi_lanes(walk, lanes, count) : lanes[0];
}

/* Which lane of which operand a lane of the result comes from. False if that is not known. */
static bool find_lane(cwi_walk *walk, const step *now, size_t lane, size_t *operand, size_t *from)
{
    int64_t index = 0;
    size_t width = now->operands[0].type->count;
    if (now->instruction->opcode == CWI_OP_SHUFFLE) {
        bool is_known = cwi_is_constant(walk, cwi_lane(walk, now->values[2], lane, 32), &index);
        *operand = (size_t)index >= width;
        *from = (size_t)index - *operand * width;
        return is_known;
    }
    bool inserts = now->instruction->opcode == CWI_OP_INSERT;
    bool is_known = cwi_is_constant(walk, now->values[inserts ? 2 : 1], &index);
    *operand = inserts && (size_t)index == lane;
    *from = inserts ? lane : (size_t)index;
    return is_known;
}

static cwi_expression rearrange(cwi_walk *walk, const step *now)
{
    const cwi_ir_type *type = now->instruction->type;
    size_t count = cwi_lane_count(type);
    unsigned bits = cwi_element_of(type)->bits;
    if (!count && type->kind != CWI_IR_INTEGER) {
        return opaque(walk, now);
    }
    cwi_expression lanes[CWI_MOST_LANES];
    for (size_t lane = 0; lane < CWI_MAX(count, 1); lane++) {
        size_t operand = 0;
        size_t from = 0;
        lanes[lane] = find_lane(walk, now, lane, &operand, &from)
                          ? cwi_lane(walk, now->values[operand], from, bits)
                          : cwi_unknown(walk, bits, CWI_ON_GUESS);
    }
    return count ? cwi_lanes(walk, lanes, count) : lanes[0];
}

static cwi_expression address(cwi_walk *walk, const step *now)
{
    const cwi_ir_type *type = now->instruction->subject;
    cwi_expression bytes = cwi_constant(walk, 64, 0);
    for (size_t i = 1; i < now->instruction->operand_count; i++) {
        int64_t field = 0;
        if (i == 1 || type->element) {
            type = i == 1 ? type : type->element;
            bytes = cwi_add_scaled(walk, bytes, now->values[i], type->size);
        } else if (type->fields && cwi_is_constant(walk, now->values[i], &field) &&
                   (size_t)field < type->count) {
            bytes =
                cwi_add_scaled(walk, bytes, cwi_constant(walk, 64, 1), type->fields[field].offset);
            type = type->fields[field].type;
        } else {
            bytes = cwi_unknown(walk, 64, CWI_ON_GUESS);
        }
    }
    return cwi_move_pointer(walk, now->values[0], bytes);
}

/* Clang moves a 3-vector as four values or as three, and so may a driver's compiler. */
static cwi_expression load_or_store(cwi_walk *walk, const step *now)
{
    bool stores = now->instruction->opcode == CWI_OP_STORE;
    const cwi_ir_type *type = stores ? now->operands[0].type : now->instruction->type;
    cwi_motion motion = {
        .length = cwi_constant(walk, 64, (int64_t)type->size),
        .loads = stores ? NULL : type,
        .stores = stores ? now->values[0] : 0,
        .reads = !stores,
        .writes = stores,
        .has_gaps = now->instruction->is_partial,
        .is_padded = type->kind == CWI_IR_VECTOR && (type->count == 3 || type->count == 4),
    };
    return cwi_go_through(walk, now->values[stores], now->operands[stores].type->space, &motion);
}

static cwi_expression call(cwi_walk *walk, const step *now)
{
    cw_status failure = CW_OK;
    cwi_word name = now->instruction->name;
    const cwi_function *function = cwi_listing_function(walk->listing, name, &failure);
    if (failure == CW_OK && !function) {
        return cwi_call_builtin(walk, now->instruction, now->values);
    }
    if (!function || function->parameter_count != now->instruction->operand_count) {
        cwi_walk_got(walk, failure != CW_ERROR_NO_MEMORY);
        cwi_give_up(walk, "calls %.*s, whose listing was not understood", (int)name.length,
                    name.at);
        return CWI_FALSE;
    }
    return cwi_call_function(walk, function, now->values);
}

static cwi_expression dispatch(cwi_walk *walk, const step *now)
{
    const cwi_instruction *instruction = now->instruction;
    switch (instruction->opcode) {
    case CWI_OP_ALLOCATE:
        if (instruction->subject->kind == CWI_IR_ARRAY ||
            instruction->subject->kind == CWI_IR_STRUCT) {
            walk->facts->array_bytes += CWI_MIN(instruction->subject->size, UINT32_MAX);
        }
        return cwi_private_create(walk, instruction->subject->size);
    case CWI_OP_LOAD:
    case CWI_OP_STORE:
        return load_or_store(walk, now);
    case CWI_OP_ADDRESS:
        return address(walk, now);
    case CWI_OP_COMPUTE:
    case CWI_OP_COMPARE:
    case CWI_OP_SELECT:
        return compute(walk, now);
    case CWI_OP_RETYPE:
        cwi_note_conversion(walk, instruction, now->values);
        return cwi_as_type(walk, now->values[0], instruction->type);
    case CWI_OP_TO_NUMBER:
        cwi_expose_address(walk, now->values[0]);
        return cwi_unknown_of(walk, instruction->type, CWI_ON_GUESS);
    case CWI_OP_OPAQUE:
        cwi_note_conversion(walk, instruction, now->values);
        return opaque(walk, now);
    case CWI_OP_EXTRACT:
    case CWI_OP_INSERT:
    case CWI_OP_SHUFFLE:
        return rearrange(walk, now);
    case CWI_OP_CALL:
        return call(walk, now);
    default:
        cwi_give_up(walk, "has %.*s, which is not followed", (int)instruction->name.length,
                    instruction->name.at);
        return CWI_FALSE;
    }
}

cwi_expression cwi_execute(cwi_walk *walk, cwi_frame *frame, const cwi_instruction *instruction)
{
    cwi_expression few[8] = {0};
    size_t count = instruction->operand_count;
    cwi_expression *values = count <= 8 ? few : cwi_alloc(count, sizeof *values);
    if (!values) {
        cwi_walk_got(walk, false);
        return CWI_FALSE;
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = cwi_operand_value(walk, frame, &instruction->operands[i]);
    }
    cwi_expression result =
        walk->has_stopped ? CWI_FALSE
                          : dispatch(walk, &(step){instruction, instruction->operands, values});
    if (values != few) {
        free(values);
    }
    return result;
}
