/* Walks the blocks of a function in order, each under the guards of the jumps to it. */
#include "reader/walk/internal.h"

enum { DEEPEST_NESTING = 48 };

static void jump(cwi_walk *walk, cwi_frame *frame, size_t from, size_t to, cwi_expression when)
{
    cwi_expression guard = cwi_both(walk, walk->path.guard, when);
    if (when != CWI_TRUE && when != CWI_FALSE) {
        cwi_note_branch(walk);
    }
    if (guard != CWI_FALSE &&
        cwi_walk_got(walk, CWI_PUSH(frame->jumps, (cwi_jump){from, to, guard}))) {
        cwi_path_merge(walk, &frame->arrivals[to], &walk->path, guard);
    }
}

static void jump_by_value(cwi_walk *walk, cwi_frame *frame, size_t block,
                          const cwi_instruction *instruction)
{
    const cwi_operand *operands = instruction->operands;
    cwi_expression value = cwi_operand_value(walk, frame, &operands[0]);
    cwi_expression rest = CWI_TRUE;
    for (size_t i = 2; i + 1 < instruction->operand_count; i += 2) {
        cwi_expression equal =
            cwi_compute(walk, CWI_EQUAL, value, cwi_operand_value(walk, frame, &operands[i]));
        jump(walk, frame, block, (size_t)operands[i + 1].number, cwi_both(walk, rest, equal));
        rest = cwi_if(walk, equal, CWI_FALSE, rest);
    }
    jump(walk, frame, block, (size_t)operands[1].number, rest);
}

static void leave_function(cwi_walk *walk, cwi_frame *frame, const cwi_instruction *instruction)
{
    cwi_path *exit = &frame->arrivals[frame->function->blocks.count];
    cwi_expression truth = cwi_path_merge(walk, exit, &walk->path, walk->path.guard);
    if (instruction->operand_count) {
        cwi_expression value = cwi_operand_value(walk, frame, &instruction->operands[0]);
        frame->result = frame->has_result ? cwi_select(walk, truth, value, frame->result) : value;
        frame->has_result = true;
    }
}

static void end_block(cwi_walk *walk, cwi_frame *frame, size_t block,
                      const cwi_instruction *instruction)
{
    const cwi_operand *operands = instruction->operands;
    if (instruction->opcode == CWI_OP_JUMP && instruction->operand_count == 1) {
        jump(walk, frame, block, (size_t)operands[0].number, CWI_TRUE);
    } else if (instruction->opcode == CWI_OP_JUMP) {
        cwi_expression truth = cwi_operand_value(walk, frame, &operands[0]);
        jump(walk, frame, block, (size_t)operands[1].number, truth);
        jump(walk, frame, block, (size_t)operands[2].number, cwi_not(walk, truth));
    } else if (instruction->opcode == CWI_OP_SWITCH) {
        jump_by_value(walk, frame, block, instruction);
    } else if (instruction->opcode == CWI_OP_RETURN) {
        leave_function(walk, frame, instruction);
    }
}

static cwi_expression join_values(cwi_walk *walk, cwi_frame *frame, size_t block,
                                  const cwi_instruction *phi)
{
    cwi_expression result = 0;
    cwi_expression arrived = CWI_FALSE;
    cwi_walk_goes_on(walk, frame->jumps.count / 16);
    for (size_t i = 0; i < frame->jumps.count; i++) {
        cwi_jump taken = frame->jumps.items[i];
        if (taken.to != block) {
            continue;
        }
        size_t at = 0;
        while (at + 1 < phi->operand_count && (size_t)phi->operands[at + 1].number != taken.from) {
            at += 2;
        }
        if (at + 1 >= phi->operand_count || frame->function->blocks.items[block].loop_past) {
            return cwi_unknown_of(walk, phi->type, CWI_ON_GUESS);
        }
        cwi_expression value = cwi_operand_value(walk, frame, &phi->operands[at]);
        bool is_first = arrived == CWI_FALSE;
        arrived = cwi_either(walk, arrived, taken.guard);
        result = is_first ? value
                          : cwi_select(walk, cwi_given(walk, taken.guard, arrived), value, result);
    }
    return result;
}

static void walk_block(cwi_walk *walk, cwi_frame *frame, size_t block)
{
    const cwi_block *bounds = &frame->function->blocks.items[block];
    for (size_t i = bounds->first; i < bounds->past && cwi_walk_goes_on(walk, 1); i++) {
        const cwi_instruction *instruction = &frame->function->instructions.items[i];
        walk->location = instruction->location ? instruction->location : walk->location;
        if (instruction->opcode >= CWI_OP_JUMP && instruction->opcode <= CWI_OP_UNREACHABLE) {
            end_block(walk, frame, block, instruction);
            return;
        }
        cwi_expression value = instruction->opcode == CWI_OP_PHI
                                   ? join_values(walk, frame, block, instruction)
                                   : cwi_execute(walk, frame, instruction);
        if (instruction->result != UINT32_MAX) {
            frame->registers[instruction->result] = value;
        }
    }
}

static void take_arrival(cwi_walk *walk, cwi_path *arrival)
{
    free(walk->path.cells.items);
    walk->path = *arrival;
    *arrival = (cwi_path){0};
}

void cwi_walk_blocks(cwi_walk *walk, cwi_frame *frame, size_t first, size_t past)
{
    if (++walk->nesting > DEEPEST_NESTING) {
        cwi_give_up(walk, "lies in more than %d loops and calls", DEEPEST_NESTING);
    }
    walk_block(walk, frame, first);
    for (size_t block = first + 1; block < past && !walk->has_stopped; block++) {
        size_t loop_past = frame->function->blocks.items[block].loop_past;
        for (size_t inner = block + 1; inner < loop_past; inner++) {
            if (frame->arrivals[inner].guard != CWI_FALSE) {
                cwi_give_up(walk, "jumps into a loop");
            }
        }
        if (frame->arrivals[block].guard == CWI_FALSE) {
            continue;
        }
        take_arrival(walk, &frame->arrivals[block]);
        if (loop_past) {
            cwi_walk_loop(walk, frame, block);
        } else {
            walk_block(walk, frame, block);
        }
    }
    walk->nesting--;
}

static void pass_arguments(cwi_walk *walk, cwi_frame *frame, const cwi_expression *arguments)
{
    const cwi_function *function = frame->function;
    memset(frame->registers, 0xff, function->register_count * sizeof *frame->registers);
    for (size_t i = 0; i < function->parameter_count; i++) {
        const cwi_ir_type *type = function->parameters[i].by_value;
        frame->registers[i] = type ? cwi_private_create(walk, type->size) : arguments[i];
        if (type) {
            unsigned products = 0;
            cwi_motion motion = {.length = cwi_constant(walk, 64, (int64_t)type->size),
                                 .products = &products,
                                 .reads = true};
            cwi_go_through(walk, arguments[i], CWI_IN_GENERIC, &motion);
            cwi_private_copy(walk, frame->registers[i], arguments[i], type->size, products);
        }
    }
}

cwi_expression cwi_call_function(cwi_walk *walk, const cwi_function *function,
                                 const cwi_expression *arguments)
{
    size_t blocks = function->blocks.count;
    size_t first_private = walk->privates.count;
    uint32_t location = walk->location;
    cwi_frame frame = {
        .function = function,
        .registers = cwi_alloc(function->register_count, sizeof *frame.registers),
        .arrivals = cwi_alloc(blocks + 1, sizeof *frame.arrivals),
    };
    if (frame.registers && frame.arrivals) {
        pass_arguments(walk, &frame, arguments);
        cwi_walk_blocks(walk, &frame, 0, blocks);
        take_arrival(walk, &frame.arrivals[blocks]);
    }
    cwi_walk_got(walk, frame.registers && frame.arrivals);
    for (size_t i = first_private; i < walk->privates.count; i++) {
        walk->privates.items[i].is_gone = true;
    }
    for (size_t block = 0; frame.arrivals && block < blocks; block++) {
        free(frame.arrivals[block].cells.items);
    }
    free(frame.arrivals);
    free(frame.registers);
    free(frame.jumps.items);
    walk->location = location;
    return frame.result;
}
