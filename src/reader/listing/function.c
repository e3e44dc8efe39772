/* Parses a function, and finds its loops. */
#include "reader/listing/internal.h"

#include <stdlib.h>

typedef CWI_ARRAY(int64_t) label_list;

/* How a register is used. */
enum { BY_LANES = 1, AS_A_WHOLE = 2, TO_LOAD_LANES = 4 };

void cwi_function_free(cwi_function *function)
{
    if (function) {
        free(function->instructions.items);
        free(function->blocks.items);
        free(function);
    }
}

static void parse_parameters(cwi_parser *parser, cwi_function *function)
{
    size_t most = 1;
    for (const char *at = parser->at; *at && *at != '\n'; at++) {
        most += *at == ',';
    }
    cwi_operand *parameters = cwi_parser_keep(parser, most, sizeof *parameters);
    function->parameters = parameters;
    cwi_parse_expected(parser, "(");
    while (parameters && parser->failure == CW_OK && !cwi_parse_if(parser, ")")) {
        size_t position = function->parameter_count++;
        parameters[position] = cwi_parse_operand(parser);
        if (parameters[position].kind != CWI_OPERAND_REGISTER ||
            parameters[position].number != (int64_t)position ||
            (!cwi_parse_if(parser, ",") && !cwi_word_is(cwi_peek_word(parser), ")"))) {
            cwi_parser_fail(parser, CW_ERROR_INVALID);
        }
    }
    function->register_count = function->parameter_count;
}

static void begin_block(cwi_parser *parser, cwi_function *function, label_list *labels,
                        int64_t label)
{
    size_t at = function->instructions.count;
    if (!CWI_PUSH(function->blocks, (cwi_block){at, at, 0}) || !CWI_PUSH(*labels, label)) {
        cwi_parser_fail(parser, CW_ERROR_NO_MEMORY);
    }
}

static void add_instruction(cwi_parser *parser, cwi_function *function)
{
    cwi_instruction instruction;
    cwi_parse_instruction(parser, &instruction);
    if (instruction.result != UINT32_MAX) {
        function->register_count = CWI_MAX(function->register_count, instruction.result + 1U);
    }
    if (!CWI_PUSH(function->instructions, instruction)) {
        cwi_parser_fail(parser, CW_ERROR_NO_MEMORY);
    }
    function->blocks.items[function->blocks.count - 1].past = function->instructions.count;
}

static void parse_body(cwi_parser *parser, cwi_function *function, label_list *labels)
{
    begin_block(parser, function, labels, (int64_t)function->parameter_count);
    while (parser->failure == CW_OK) {
        const char *end = strchr(parser->at, '\n');
        parser->at = end ? end + 1 : "";
        if (*parser->at == '}') {
            return;
        }
        if (*parser->at == ' ') {
            add_instruction(parser, function);
        } else if (*parser->at != '\n') {
            begin_block(parser, function, labels, cwi_parse_number(parser));
        }
    }
}

static int compare_labels(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

/* Turns labels into positions, and notes the jumps back and which registers are used. */
static bool link_operands(cwi_function *function, const label_list *labels, size_t block,
                          cwi_instruction *instruction, uint8_t *used)
{
    for (size_t i = 0; i < instruction->operand_count; i++) {
        cwi_operand *operand = &instruction->operands[i];
        if (operand->kind == CWI_OPERAND_REGISTER) {
            if ((size_t)operand->number >= function->register_count) {
                return false;
            }
            bool takes_lanes =
                instruction->opcode >= CWI_OP_EXTRACT && instruction->opcode <= CWI_OP_SHUFFLE;
            used[operand->number] |= takes_lanes && i == 0 ? BY_LANES : AS_A_WHOLE;
        } else if (operand->kind == CWI_OPERAND_LABEL) {
            const int64_t *found = labels->items
                                       ? bsearch(&operand->number, labels->items, labels->count,
                                                 sizeof *found, compare_labels)
                                       : NULL;
            if (!found) {
                return false;
            }
            operand->number = found - labels->items;
            if (instruction->opcode != CWI_OP_PHI && (size_t)operand->number <= block) {
                function->blocks.items[operand->number].loop_past = block + 1;
            }
        }
    }
    return true;
}

/* Clang loads all of a vector for one lane, and stores all of it back. */
static void note_use(cwi_instruction *instruction, uint8_t *used)
{
    bool stores = instruction->opcode == CWI_OP_STORE;
    instruction->is_used = instruction->result != UINT32_MAX && used[instruction->result];
    if ((!stores && (instruction->opcode != CWI_OP_LOAD || !instruction->is_used)) ||
        instruction->operands[stores].kind != CWI_OPERAND_REGISTER) {
        return;
    }
    uint8_t *pointer = &used[instruction->operands[stores].number];
    instruction->is_partial =
        stores ? *pointer & TO_LOAD_LANES : used[instruction->result] == BY_LANES;
    *pointer |= instruction->is_partial ? TO_LOAD_LANES : 0;
}

static void link_blocks(cwi_parser *parser, cwi_function *function, const label_list *labels)
{
    uint8_t *used = cwi_alloc(function->register_count, sizeof *used);
    cwi_block *blocks = function->blocks.items;
    bool is_linked = used;
    for (size_t block = 0; is_linked && block < function->blocks.count; block++) {
        for (size_t i = blocks[block].first; is_linked && i < blocks[block].past; i++) {
            is_linked =
                link_operands(function, labels, block, &function->instructions.items[i], used);
        }
    }
    for (size_t i = 0; is_linked && i < function->instructions.count; i++) {
        note_use(&function->instructions.items[i], used);
    }
    if (!is_linked) {
        cwi_parser_fail(parser, used ? CW_ERROR_INVALID : CW_ERROR_NO_MEMORY);
    }
    free(used);

    /* A loop holds all of each loop that starts within it. */
    for (size_t block = function->blocks.count; block-- > 0;) {
        for (size_t inner = block + 1; inner < blocks[block].loop_past; inner++) {
            blocks[block].loop_past = CWI_MAX(blocks[block].loop_past, blocks[inner].loop_past);
        }
    }
}

const cwi_function *cwi_listing_function(cwi_listing *listing, cwi_word name, cw_status *failure)
{
    cwi_definition *definition = cwi_listing_find(listing, '@', name);
    if (!definition || definition->function) {
        return definition ? definition->function : NULL;
    }
    cwi_parser parser = {listing, definition->name.at + definition->name.length, 0, CW_OK};
    cwi_function *function = cwi_alloc(1, sizeof *function);
    if (!function) {
        *failure = CW_ERROR_NO_MEMORY;
        return NULL;
    }
    label_list labels = {0};
    parse_parameters(&parser, function);
    parse_body(&parser, function, &labels);
    if (parser.failure == CW_OK) {
        link_blocks(&parser, function, &labels);
    }
    free(labels.items);
    if (parser.failure != CW_OK) {
        *failure = parser.failure;
        cwi_function_free(function);
        return NULL;
    }
    definition->function = function;
    return function;
}
