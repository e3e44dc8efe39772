/* Parses one instruction. */
#include "reader/listing/internal.h"

#include <stdlib.h>

typedef struct reading {
    cwi_parser *parser;
    cwi_instruction *instruction;
    size_t capacity;
} reading;

static cwi_operand add(reading *job, cwi_operand operand)
{
    cwi_instruction *instruction = job->instruction;
    if (instruction->operand_count == job->capacity) {
        size_t capacity = CWI_MAX(2 * job->capacity, 2);
        cwi_operand *more = cwi_parser_keep(job->parser, capacity, sizeof *more);
        if (!more) {
            return operand;
        }
        for (size_t i = 0; i < instruction->operand_count; i++) {
            more[i] = instruction->operands[i];
        }
        instruction->operands = more;
        job->capacity = capacity;
    }
    instruction->operands[instruction->operand_count++] = operand;
    return operand;
}

/* Flags, such as nsw, inbounds and volatile, change nothing that is followed. */
static void skip_to_type(cwi_parser *parser)
{
    while (parser->failure == CW_OK && !cwi_parser_is_at_type(parser)) {
        cwi_word word = cwi_parse_word(parser);
        bool is_wide = word.length > 1 && *word.at == 'i' && word.at[1] >= '0' && word.at[1] <= '9';
        if (word.length == 0 || is_wide) {
            cwi_parser_fail(parser, CW_ERROR_INVALID);
        } else if (*word.at == '(') {
            cwi_parse_to_closing(parser);
        }
    }
}

/* Typed operands, for as long as commas lead to them. Returns the type of the first. */
static const cwi_ir_type *add_operands(reading *job, size_t least)
{
    const cwi_ir_type *first = add(job, cwi_parse_operand(job->parser)).type;
    while (cwi_parse_if(job->parser, ",") && cwi_parser_is_at_type(job->parser)) {
        add(job, cwi_parse_operand(job->parser));
    }
    if (job->instruction->operand_count < least) {
        cwi_parser_fail(job->parser, CW_ERROR_INVALID);
    }
    return first;
}

static const cwi_ir_type *add_pair(reading *job)
{
    const cwi_ir_type *type = add(job, cwi_parse_operand(job->parser)).type;
    if (cwi_parse_if(job->parser, ",") && !cwi_word_is(cwi_peek_word(job->parser), "!")) {
        add(job, cwi_parse_value(job->parser, type));
    }
    return type;
}

static void add_label(reading *job)
{
    cwi_parse_if(job->parser, "label");
    cwi_parse_expected(job->parser, "%");
    add(job, (cwi_operand){.kind = CWI_OPERAND_LABEL,
                           .type = &cwi_ir_other,
                           .number = cwi_parse_number(job->parser)});
}

static void parse_memory(reading *job)
{
    cwi_instruction *instruction = job->instruction;
    if (instruction->opcode == CWI_OP_STORE) {
        add_operands(job, 2);
        return;
    }
    instruction->type = instruction->subject = cwi_parse_type(job->parser);
    cwi_parse_if(job->parser, ",");
    if (instruction->opcode == CWI_OP_ALLOCATE) {
        if (cwi_parser_is_at_type(job->parser)) {
            instruction->opcode = CWI_OP_UNSUPPORTED;
        }
        return;
    }
    const cwi_ir_type *pointer = add_operands(job, 1);
    instruction->type = instruction->opcode == CWI_OP_ADDRESS ? pointer : instruction->subject;
}

static void parse_arithmetic(reading *job)
{
    job->instruction->type = add_pair(job);
}

static void parse_cast(reading *job)
{
    add(job, cwi_parse_operand(job->parser));
    cwi_parse_expected(job->parser, "to");
    job->instruction->type = cwi_parse_type(job->parser);
}

static void parse_comparison(reading *job)
{
    const cwi_ir_type *type = add_pair(job);
    job->instruction->type = type->kind == CWI_IR_VECTOR
                                 ? cwi_vector_type(job->parser, &cwi_ir_truth, type->count)
                                 : &cwi_ir_truth;
}

static void parse_predicate(cwi_parser *parser, cwi_instruction *instruction)
{
    cwi_parse_if(parser, "samesign");
    cwi_word word = cwi_parse_word(parser);
    if (cwi_word_is(word, "eq") || cwi_word_is(word, "ne")) {
        instruction->operation = CWI_EQUAL;
        instruction->negates = *word.at == 'n';
    } else if (word.length == 3) {
        instruction->operation = *word.at == 's' ? CWI_LESS : CWI_LESS_UNSIGNED;
        instruction->negates = word.at[2] == 'e';
        instruction->swaps = (word.at[1] == 'g') != instruction->negates;
    } else {
        cwi_parser_fail(parser, CW_ERROR_INVALID);
    }
}

static void parse_choice(reading *job)
{
    cwi_instruction *instruction = job->instruction;
    const cwi_ir_type *first = add_operands(job, instruction->opcode == CWI_OP_EXTRACT ? 2 : 3);
    if (job->parser->failure != CW_OK) {
        return;
    }
    if (instruction->opcode == CWI_OP_SELECT) {
        instruction->type = instruction->operands[1].type;
    } else if (first->kind != CWI_IR_VECTOR) {
        cwi_parser_fail(job->parser, CW_ERROR_INVALID);
    } else if (instruction->opcode == CWI_OP_SHUFFLE) {
        instruction->type =
            cwi_vector_type(job->parser, first->element, instruction->operands[2].type->count);
    } else {
        instruction->type = instruction->opcode == CWI_OP_EXTRACT ? first->element : first;
    }
}

static void parse_phi(reading *job)
{
    job->instruction->type = cwi_parse_type(job->parser);
    while (cwi_parse_if(job->parser, "[")) {
        add(job, cwi_parse_value(job->parser, job->instruction->type));
        cwi_parse_expected(job->parser, ",");
        add_label(job);
        cwi_parse_expected(job->parser, "]");
        cwi_parse_if(job->parser, ",");
    }
}

static void parse_call(reading *job)
{
    cwi_parser *parser = job->parser;
    cwi_instruction *instruction = job->instruction;
    instruction->type = cwi_parse_type(parser);
    if (cwi_parse_if(parser, "(")) {
        cwi_parse_to_closing(parser);
    }
    if (!cwi_parse_if(parser, "@")) {
        static const char what[] = "assembly, or a call through a pointer";
        instruction->opcode = CWI_OP_UNSUPPORTED;
        instruction->name = (cwi_word){what, strlen(what)};
        return;
    }
    instruction->name = cwi_parse_word(parser);
    cwi_parse_expected(parser, "(");
    if (!cwi_parse_if(parser, ")")) {
        add_operands(job, 1);
        cwi_parse_expected(parser, ")");
    }
}

static void parse_jump(reading *job)
{
    if (cwi_parser_is_at_type(job->parser)) {
        add(job, cwi_parse_operand(job->parser));
        cwi_parse_expected(job->parser, ",");
        add_label(job);
        cwi_parse_expected(job->parser, ",");
    }
    add_label(job);
}

/* Each case has a line of its own. */
static void parse_switch(reading *job)
{
    cwi_parser *parser = job->parser;
    add(job, cwi_parse_operand(parser));
    cwi_parse_expected(parser, ",");
    add_label(job);
    cwi_parse_expected(parser, "[");
    for (parser->at += *parser->at == '\n'; parser->failure == CW_OK && !cwi_parse_if(parser, "]");
         parser->at += *parser->at == '\n') {
        add(job, cwi_parse_operand(parser));
        cwi_parse_expected(parser, ",");
        add_label(job);
    }
}

static void parse_return(reading *job)
{
    if (job->instruction->opcode == CWI_OP_RETURN && !cwi_parse_if(job->parser, "void")) {
        add(job, cwi_parse_operand(job->parser));
    }
}

static const struct syntax {
    const char *name;
    void (*parse)(reading *job);
    cwi_opcode opcode;
    cwi_operation operation;
} syntaxes[] = {
    {"load", parse_memory, CWI_OP_LOAD, 0},
    {"store", parse_memory, CWI_OP_STORE, 0},
    {"alloca", parse_memory, CWI_OP_ALLOCATE, 0},
    {"getelementptr", parse_memory, CWI_OP_ADDRESS, 0},
    {"br", parse_jump, CWI_OP_JUMP, 0},
    {"call", parse_call, CWI_OP_CALL, 0},
    {"icmp", parse_comparison, CWI_OP_COMPARE, 0},
    {"add", parse_arithmetic, CWI_OP_COMPUTE, CWI_ADD},
    {"sub", parse_arithmetic, CWI_OP_COMPUTE, CWI_SUBTRACT},
    {"mul", parse_arithmetic, CWI_OP_COMPUTE, CWI_MULTIPLY},
    {"sdiv", parse_arithmetic, CWI_OP_COMPUTE, CWI_DIVIDE},
    {"udiv", parse_arithmetic, CWI_OP_COMPUTE, CWI_DIVIDE_UNSIGNED},
    {"srem", parse_arithmetic, CWI_OP_COMPUTE, CWI_REMAINDER},
    {"urem", parse_arithmetic, CWI_OP_COMPUTE, CWI_REMAINDER_UNSIGNED},
    {"shl", parse_arithmetic, CWI_OP_COMPUTE, CWI_SHIFT_LEFT},
    {"ashr", parse_arithmetic, CWI_OP_COMPUTE, CWI_SHIFT_RIGHT},
    {"lshr", parse_arithmetic, CWI_OP_COMPUTE, CWI_SHIFT_RIGHT_UNSIGNED},
    {"and", parse_arithmetic, CWI_OP_COMPUTE, CWI_AND},
    {"or", parse_arithmetic, CWI_OP_COMPUTE, CWI_OR},
    {"xor", parse_arithmetic, CWI_OP_COMPUTE, CWI_XOR},
    {"sext", parse_cast, CWI_OP_COMPUTE, CWI_EXTEND},
    {"zext", parse_cast, CWI_OP_COMPUTE, CWI_EXTEND_UNSIGNED},
    {"trunc", parse_cast, CWI_OP_COMPUTE, CWI_TRUNCATE},
    {"bitcast", parse_cast, CWI_OP_RETYPE, 0},
    {"addrspacecast", parse_cast, CWI_OP_RETYPE, 0},
    {"ptrtoint", parse_cast, CWI_OP_TO_NUMBER, 0},
    {"ptrtoaddr", parse_cast, CWI_OP_TO_NUMBER, 0},
    {"inttoptr", parse_cast, CWI_OP_OPAQUE, 0},
    {"sitofp", parse_cast, CWI_OP_OPAQUE, 0},
    {"uitofp", parse_cast, CWI_OP_OPAQUE, 0},
    {"fptosi", parse_cast, CWI_OP_OPAQUE, 0},
    {"fptoui", parse_cast, CWI_OP_OPAQUE, 0},
    {"fpext", parse_cast, CWI_OP_OPAQUE, 0},
    {"fptrunc", parse_cast, CWI_OP_OPAQUE, 0},
    {"fadd", parse_arithmetic, CWI_OP_OPAQUE, 0},
    {"fsub", parse_arithmetic, CWI_OP_OPAQUE, 0},
    {"fmul", parse_arithmetic, CWI_OP_OPAQUE, 0},
    {"fdiv", parse_arithmetic, CWI_OP_OPAQUE, 0},
    {"frem", parse_arithmetic, CWI_OP_OPAQUE, 0},
    {"fneg", parse_arithmetic, CWI_OP_OPAQUE, 0},
    {"freeze", parse_arithmetic, CWI_OP_OPAQUE, 0},
    {"fcmp", parse_comparison, CWI_OP_OPAQUE, 0},
    {"select", parse_choice, CWI_OP_SELECT, 0},
    {"extractelement", parse_choice, CWI_OP_EXTRACT, 0},
    {"insertelement", parse_choice, CWI_OP_INSERT, 0},
    {"shufflevector", parse_choice, CWI_OP_SHUFFLE, 0},
    {"phi", parse_phi, CWI_OP_PHI, 0},
    {"switch", parse_switch, CWI_OP_SWITCH, 0},
    {"ret", parse_return, CWI_OP_RETURN, 0},
    {"unreachable", parse_return, CWI_OP_UNREACHABLE, 0},
};

static const struct syntax *find_syntax(cwi_word name)
{
    for (size_t i = 0; name.length && i < sizeof syntaxes / sizeof *syntaxes; i++) {
        if (*name.at == *syntaxes[i].name && cwi_word_is(name, syntaxes[i].name)) {
            return &syntaxes[i];
        }
    }
    return NULL;
}

/* A struct that a function returns is taken apart into values that are not followed. */
static void parse_field(reading *job)
{
    const cwi_ir_type *type = add(job, cwi_parse_operand(job->parser)).type;
    while (cwi_parse_if(job->parser, ",") && !cwi_word_is(cwi_peek_word(job->parser), "!")) {
        size_t index = (size_t)cwi_parse_number(job->parser);
        if (index >= type->count) {
            cwi_parser_fail(job->parser, CW_ERROR_INVALID);
            return;
        }
        type = type->fields ? type->fields[index].type : type->element;
    }
    job->instruction->opcode = CWI_OP_OPAQUE;
    job->instruction->type = type;
}

void cwi_parse_instruction(cwi_parser *parser, cwi_instruction *instruction)
{
    static const char key[] = "!dbg !";
    reading job = {parser, instruction, 0};
    const char *end = strchrnul(parser->at, '\n');
    const char *location = memmem(parser->at, (size_t)(end - parser->at), key, strlen(key));
    *instruction = (cwi_instruction){
        .opcode = CWI_OP_UNSUPPORTED,
        .result = UINT32_MAX,
        .location = location ? (uint32_t)strtoul(location + strlen(key), NULL, 10) : 0,
    };
    if (cwi_word_is(cwi_peek_word(parser), "%")) {
        instruction->result = (uint32_t)cwi_parse_value(parser, &cwi_ir_other).number;
        cwi_parse_expected(parser, "=");
    }
    cwi_parse_if(parser, "tail");
    instruction->name = cwi_parse_word(parser);
    const struct syntax *syntax = find_syntax(instruction->name);
    if (cwi_word_is(instruction->name, "extractvalue")) {
        parse_field(&job);
    } else if (syntax) {
        instruction->opcode = syntax->opcode;
        instruction->operation = syntax->operation;
        if (syntax->opcode == CWI_OP_COMPARE) {
            parse_predicate(parser, instruction);
        }
        if (syntax->opcode < CWI_OP_JUMP) {
            skip_to_type(parser);
        }
        syntax->parse(&job);
    }
}
