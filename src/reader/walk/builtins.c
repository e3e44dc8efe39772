/* The built-in functions that an index can be made of. */
#include "reader/walk/internal.h"

static cwi_builtin_call demangle(const cwi_instruction *instruction,
                                 const cwi_expression *arguments)
{
    cwi_word symbol = instruction->name;
    cwi_builtin_call call = {instruction, arguments, symbol, {symbol.at, 0}};
    char *name = NULL;
    size_t length = cwi_word_starts(symbol, "_Z") ? strtoul(symbol.at + 2, &name, 10) : 0;
    size_t left = length ? symbol.length - (size_t)(name - symbol.at) : 0;
    if (length && length <= left) {
        call.name = (cwi_word){name, length};
        call.types = (cwi_word){name + length, left - length};
    }
    return call;
}

static cwi_expression of_launch(cwi_walk *walk, cwi_operation operation, size_t axis)
{
    return cwi_make(walk, (cwi_expression_node){
                              .operation = (uint8_t)operation,
                              .bits = operation == CWI_RANK ? 32 : 64,
                              .index = (uint32_t)axis,
                              .depends = operation <= CWI_GROUP_ID ? CWI_ON_ITEM : 0,
                          });
}

static cwi_expression linear_id(cwi_walk *walk, bool is_global)
{
    cwi_expression sum = cwi_constant(walk, 64, 0);
    for (size_t axis = 3; axis-- > 0;) {
        cwi_expression id = of_launch(walk, is_global ? CWI_GLOBAL_ID : CWI_LOCAL_ID, axis);
        cwi_expression size = of_launch(walk, is_global ? CWI_GLOBAL_SIZE : CWI_LOCAL_SIZE, axis);
        if (is_global) {
            id = cwi_compute(walk, CWI_SUBTRACT, id, of_launch(walk, CWI_GLOBAL_OFFSET, axis));
        }
        sum = cwi_compute(walk, CWI_ADD, id, cwi_compute(walk, CWI_MULTIPLY, sum, size));
    }
    return sum;
}

/* 0 if it is no work-item function. */
static cwi_expression ask_launch(cwi_walk *walk, const cwi_builtin_call *call)
{
    static const struct {
        const char *name;
        cwi_operation operation;
    } functions[] = {
        {"get_global_id", CWI_GLOBAL_ID},    {"get_local_id", CWI_LOCAL_ID},
        {"get_group_id", CWI_GROUP_ID},      {"get_global_size", CWI_GLOBAL_SIZE},
        {"get_local_size", CWI_LOCAL_SIZE},  {"get_enqueued_local_size", CWI_LOCAL_SIZE},
        {"get_num_groups", CWI_GROUP_COUNT}, {"get_global_offset", CWI_GLOBAL_OFFSET},
    };
    int64_t axis = 0;
    bool has_axis = call->instruction->operand_count == 1 &&
                    cwi_is_constant(walk, call->arguments[0], &axis) && axis >= 0 && axis < 3;
    for (size_t i = 0; has_axis && i < sizeof functions / sizeof *functions; i++) {
        if (cwi_word_is(call->name, functions[i].name)) {
            return of_launch(walk, functions[i].operation, (size_t)axis);
        }
    }
    bool is_global = cwi_word_is(call->name, "get_global_linear_id");
    if (is_global || cwi_word_is(call->name, "get_local_linear_id")) {
        return linear_id(walk, is_global);
    }
    return cwi_word_is(call->name, "get_work_dim") ? of_launch(walk, CWI_RANK, 0) : 0;
}

/* The letter of the first parameter's type, or of its elements. */
static char first_type(const cwi_builtin_call *call)
{
    cwi_word types = call->types;
    const char *mark = cwi_word_starts(types, "Dv") ? memchr(types.at, '_', types.length) : NULL;
    return *(mark ? mark + 1 : types.length ? types.at : "?");
}

static cwi_expression extreme(cwi_walk *walk, bool is_signed, bool least, cwi_expression a,
                              cwi_expression b)
{
    cwi_expression less = cwi_compute(walk, is_signed ? CWI_LESS : CWI_LESS_UNSIGNED, a, b);
    return cwi_select(walk, less, least ? a : b, least ? b : a);
}

/* mul24 is a product only for factors of 24 bits. */
static cwi_expression multiply_short(cwi_walk *walk, bool is_signed, const cwi_expression *factors)
{
    cwi_expression fits = CWI_TRUE;
    for (size_t i = 0; i < 2; i++) {
        cwi_expression moved =
            cwi_compute(walk, CWI_ADD, factors[i], cwi_constant(walk, 32, is_signed << 23));
        cwi_expression limit = cwi_constant(walk, 32, 1 << 24);
        fits = cwi_both(walk, fits, cwi_compute(walk, CWI_LESS_UNSIGNED, moved, limit));
    }
    cwi_expression product = cwi_compute(walk, CWI_MULTIPLY, factors[0], factors[1]);
    return cwi_select(walk, fits, product, cwi_unknown(walk, 32, CWI_ON_GUESS));
}

static bool is_plain_conversion(cwi_word name)
{
    return cwi_word_starts(name, "convert_") && !memmem(name.at, name.length, "_sat", 4);
}

/* One lane of a function of integers; 0 if it is not followed. */
static cwi_expression compute_lane(cwi_walk *walk, const cwi_builtin_call *call,
                                   const cwi_expression *x, unsigned bits)
{
    bool is_signed = strchr("acsil", first_type(call));
    size_t count = call->instruction->operand_count;
    cwi_word name = call->name;
    if (count == 1 && is_plain_conversion(name)) {
        return cwi_resize(walk, x[0], bits, is_signed);
    }
    if (count == 2 && (cwi_word_is(name, "min") || cwi_word_is(name, "max"))) {
        return extreme(walk, is_signed, name.at[1] == 'i', x[0], x[1]);
    }
    if (count == 3 && cwi_word_is(name, "clamp")) {
        return extreme(walk, is_signed, true, extreme(walk, is_signed, false, x[0], x[1]), x[2]);
    }
    if ((count == 1 && cwi_word_is(name, "abs")) || (count == 2 && cwi_word_is(name, "abs_diff"))) {
        cwi_expression other = count == 1 ? cwi_constant(walk, bits, 0) : x[1];
        cwi_expression most = extreme(walk, is_signed, false, x[0], other);
        return cwi_compute(walk, CWI_SUBTRACT, most, extreme(walk, is_signed, true, x[0], other));
    }
    if (count >= 2 && cwi_word_is(name, count == 2 ? "mul24" : "mad24")) {
        cwi_expression product = multiply_short(walk, is_signed, x);
        return count == 2 ? product : cwi_compute(walk, CWI_ADD, product, x[2]);
    }
    if (count == 3 && cwi_word_is(name, "select")) {
        cwi_expression zero = cwi_constant(walk, bits, 0);
        return call->instruction->type->kind == CWI_IR_VECTOR
                   ? cwi_select(walk, cwi_compute(walk, CWI_LESS, x[2], zero), x[1], x[0])
                   : cwi_select(walk, cwi_compute(walk, CWI_EQUAL, x[2], zero), x[0], x[1]);
    }
    return 0;
}

static cwi_expression compute(cwi_walk *walk, const cwi_builtin_call *call)
{
    const cwi_instruction *instruction = call->instruction;
    size_t count = cwi_lane_count(instruction->type);
    unsigned bits = count ? instruction->type->element->bits : instruction->type->bits;
    cwi_expression lanes[CWI_MOST_LANES] = {0};
    for (size_t lane = 0; lane < CWI_MAX(count, 1); lane++) {
        cwi_expression x[3] = {0};
        for (size_t i = 0; i < instruction->operand_count; i++) {
            const cwi_ir_type *type = instruction->operands[i].type;
            type = cwi_lane_count(type) ? type->element : type;
            if (i == 3 || type->bits <= 1 || bits <= 1) {
                return 0;
            }
            x[i] = cwi_lane(walk, call->arguments[i], lane, type->bits);
        }
        lanes[lane] = compute_lane(walk, call, x, bits);
        if (!lanes[lane]) {
            return 0;
        }
    }
    return count ? cwi_lanes(walk, lanes, count) : lanes[0];
}

static bool is_collective(cwi_word name)
{
    return memmem(name.at, name.length, "group", strlen("group")) ||
           memmem(name.at, name.length, "barrier", strlen("barrier"));
}

static unsigned group_effects(cwi_word name)
{
    bool asks = cwi_word_starts(name, "get_local_") || cwi_word_starts(name, "get_enqueued_") ||
                cwi_word_is(name, "get_group_id") || cwi_word_is(name, "get_num_groups");
    return (asks ? CWI_DOES_GROUPS : 0) |
           (memmem(name.at, name.length, "sub_group", strlen("sub_group")) ? CWI_DOES_SUB_GROUPS
                                                                           : 0);
}

/* No built-in function keeps a pointer beyond the call. */
static cwi_expression call_blindly(cwi_walk *walk, const cwi_builtin_call *call)
{
    const cwi_instruction *instruction = call->instruction;
    bool prints = cwi_word_is(call->name, "printf");
    bool is_pure = instruction->operand_count && !cwi_word_starts(call->name, "get_") &&
                   !is_collective(call->name);
    unsigned depends = is_pure ? 0 : CWI_ON_GUESS | CWI_ON_ITEM;
    cwi_note_conversion(walk, instruction, call->arguments);
    walk->facts->effects |= prints ? CWI_DOES_PRINT : 0;
    if (memmem(call->name.at, call->name.length, "enqueue", strlen("enqueue"))) {
        cwi_give_up(walk, "enqueues work of its own");
    }
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const cwi_ir_type *type = instruction->operands[i].type;
        depends |= cwi_node_at(walk, call->arguments[i]).depends;
        if (type->kind == CWI_IR_POINTER || type->kind == CWI_IR_HANDLE) {
            cwi_go_anywhere(walk, call->arguments[i], type->space, !prints);
            depends |= CWI_ON_GUESS;
        }
    }
    return cwi_unknown_of(
        walk, instruction->type,
        cwi_note_arithmetic(walk, instruction, call->name, call->arguments, depends));
}

cwi_expression cwi_call_builtin(cwi_walk *walk, const cwi_instruction *instruction,
                                const cwi_expression *arguments)
{
    cwi_builtin_call call = demangle(instruction, arguments);
    if (call.name.at == instruction->name.at && !cwi_word_starts(call.name, "llvm.") &&
        !cwi_word_starts(call.name, "__") && !cwi_word_is(call.name, "printf")) {
        cwi_give_up(walk, "calls %.*s, whose definition Clang does not list", (int)call.name.length,
                    call.name.at);
        return CWI_FALSE;
    }
    walk->facts->effects |= group_effects(call.name);
    cwi_expression result = ask_launch(walk, &call);
    if (!result && is_collective(call.name)) {
        walk->facts->effects |= CWI_DOES_BARRIER;
        walk->floats.local.products = 0;
    }
    if (result || cwi_call_transfer(walk, &call, &result)) {
        return result;
    }
    result = compute(walk, &call);
    return result ? result : call_blindly(walk, &call);
}
