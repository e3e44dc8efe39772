/* Makes the nodes of expressions, each once. */
#include "base/hash.h"
#include "reader/walk/internal.h"

/* What is deeper is not followed, which bounds every recursion over expressions. */
enum { DEEPEST_VALUE = 128, DEEPEST_TRUTH = 512, MOST_NODES = 1 << 19 };

static uint32_t *entry_of(const cwi_walk *walk, const cwi_expression_node *node)
{
    uint64_t words[sizeof *node / sizeof(uint64_t)];
    memcpy(words, node, sizeof words);
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        hash = cwi_hash_word(hash, words[i]);
    }
    size_t mask = walk->table_size - 1;
    size_t at = hash & mask;
    while (walk->table[at] &&
           memcmp(&walk->nodes.items[walk->table[at] - 1], node, sizeof *node) != 0) {
        at = (at + 1) & mask;
    }
    return &walk->table[at];
}

static bool make_room(cwi_walk *walk)
{
    if (walk->nodes.count * 2 >= walk->table_size) {
        size_t size = CWI_MAX(walk->table_size * 4, 1024);
        uint32_t *table = cwi_alloc(size, sizeof *table);
        if (!table) {
            return false;
        }
        free(walk->table);
        walk->table = table;
        walk->table_size = size;
        for (uint32_t i = 0; i < walk->nodes.count; i++) {
            uint32_t *entry = entry_of(walk, &walk->nodes.items[i]);
            *entry = *entry ? *entry : i + 1;
        }
    }
    return CWI_RESERVE(walk->nodes, 1) && CWI_RESERVE(walk->depths, 1);
}

bool cwi_nodes_open(cwi_walk *walk)
{
    for (int64_t truth = CWI_FALSE; truth <= CWI_TRUE; truth++) {
        cwi_expression_node node = {.operation = CWI_CONSTANT, .bits = 1, .value = truth};
        if (!make_room(walk)) {
            return false;
        }
        *entry_of(walk, &node) = (uint32_t)truth + 1;
        walk->nodes.items[walk->nodes.count++] = node;
        walk->depths.items[walk->depths.count++] = 0;
    }
    return true;
}

cwi_expression cwi_make(cwi_walk *walk, cwi_expression_node node)
{
    cwi_expression operands[] = {node.a, node.b, node.c,
                                 node.operation == CWI_LANES ? node.index : 0};
    unsigned depth = 0;
    for (size_t i = 0; i < sizeof operands / sizeof *operands; i++) {
        node.loop = CWI_MAX(node.loop, walk->nodes.items[operands[i]].loop);
        node.depends |= walk->nodes.items[operands[i]].depends;
        depth = CWI_MAX(depth, walk->depths.items[operands[i]] + 1U);
    }
    if (depth > DEEPEST_VALUE && node.bits > 1 && node.bits <= 64) {
        return cwi_unknown(walk, node.bits, node.depends | CWI_ON_GUESS);
    }
    if (depth > DEEPEST_TRUTH || walk->nodes.count == MOST_NODES) {
        cwi_give_up(walk, "is reached under more conditions than are followed");
    }
    if (!cwi_walk_goes_on(walk, 1) || !cwi_walk_got(walk, make_room(walk))) {
        return CWI_FALSE;
    }
    uint32_t *entry = entry_of(walk, &node);
    if (!*entry) {
        walk->nodes.items[walk->nodes.count++] = node;
        walk->depths.items[walk->depths.count++] = (uint16_t)depth;
        *entry = (uint32_t)walk->nodes.count;
    }
    return *entry - 1;
}

cwi_expression cwi_constant(cwi_walk *walk, unsigned bits, int64_t value)
{
    return cwi_make(walk, (cwi_expression_node){
                              .operation = CWI_CONSTANT,
                              .bits = (uint8_t)bits,
                              .value = bits == 1 ? value & 1 : cwi_signed(value, bits),
                          });
}

bool cwi_is_constant(const cwi_walk *walk, cwi_expression expression, int64_t *value)
{
    *value = walk->nodes.items[expression].value;
    return walk->nodes.items[expression].operation == CWI_CONSTANT;
}

cwi_expression cwi_unknown(cwi_walk *walk, unsigned bits, unsigned depends)
{
    cwi_expression_node node = {
        .operation = CWI_UNKNOWN, .bits = (uint8_t)bits, .depends = (uint16_t)depends};
    if (bits != CWI_OPAQUE) {
        node.value = (int64_t)walk->nodes.count;
        node.loop = walk->loop;
        node.depends &= (uint16_t)~CWI_ONLY_OF_FLOATS;
        node.depends |= depends & CWI_ON_MEMORY ? 0 : CWI_ON_GUESS;
    }
    cwi_expression made = cwi_make(walk, node);
    return bits == 1 ? cwi_truth_of(walk, made) : made;
}

cwi_expression cwi_unknown_of(cwi_walk *walk, const cwi_ir_type *type, unsigned depends)
{
    size_t count = cwi_lane_count(type);
    cwi_expression lanes[CWI_MOST_LANES];
    for (size_t lane = 0; lane < count; lane++) {
        lanes[lane] = cwi_unknown(walk, type->element->bits, depends);
    }
    return count ? cwi_lanes(walk, lanes, count) : cwi_unknown(walk, type->bits, depends);
}

cwi_expression cwi_between(cwi_walk *walk, unsigned bits, const int64_t *values, size_t count)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = CWI_MIN(least, values[i]);
        most = CWI_MAX(most, values[i]);
    }
    cwi_expression_node node = {.operation = CWI_BETWEEN, .bits = (uint8_t)bits};
    node.a = cwi_constant(walk, bits, least);
    node.b = cwi_constant(walk, bits, most);
    node.value = (int64_t)walk->nodes.count;
    node.loop = walk->loop;
    node.depends = CWI_ON_GUESS;
    return cwi_make(walk, node);
}

cwi_expression cwi_pointer(cwi_walk *walk, cwi_base base, size_t index, cwi_expression offset)
{
    return cwi_make(walk, (cwi_expression_node){.operation = CWI_POINTER,
                                                .bits = CWI_ADDRESS,
                                                .value = base,
                                                .index = (uint32_t)index,
                                                .a = offset});
}

size_t cwi_lane_count(const cwi_ir_type *type)
{
    bool is_followed = type->kind == CWI_IR_VECTOR && type->element->kind == CWI_IR_INTEGER &&
                       type->count <= CWI_MOST_LANES;
    return is_followed ? type->count : 0;
}

cwi_expression cwi_lanes(cwi_walk *walk, const cwi_expression *lanes, size_t count)
{
    cwi_expression all[CWI_MOST_LANES] = {0};
    memcpy(all, lanes, count * sizeof *lanes);
    return cwi_make(walk, (cwi_expression_node){.operation = CWI_LANES,
                                                .bits = CWI_VECTOR,
                                                .value = (int64_t)count,
                                                .a = all[0],
                                                .b = all[1],
                                                .c = all[2],
                                                .index = all[3]});
}

cwi_expression cwi_lane(cwi_walk *walk, cwi_expression vector, size_t lane, unsigned bits)
{
    cwi_expression_node node = cwi_node_at(walk, vector);
    if (node.operation == CWI_LANES && lane < (size_t)node.value) {
        vector = (cwi_expression[]){node.a, node.b, node.c, node.index}[lane];
    }
    return cwi_node_at(walk, vector).bits == bits ? vector : cwi_unknown(walk, bits, node.depends);
}

cwi_expression cwi_as_type(cwi_walk *walk, cwi_expression value, const cwi_ir_type *type)
{
    cwi_expression_node node = cwi_node_at(walk, value);
    size_t count = cwi_lane_count(type);
    bool is_pointer = type->kind == CWI_IR_POINTER || type->kind == CWI_IR_HANDLE;
    bool fits = count ? node.operation == CWI_LANES && (size_t)node.value == count &&
                            cwi_node_at(walk, node.a).bits == type->element->bits
                      : node.bits == (is_pointer ? CWI_ADDRESS : type->bits);
    if (!fits && node.bits == CWI_ADDRESS) {
        cwi_expose_address(walk, value);
    }
    return fits ? value : cwi_unknown_of(walk, type, node.depends);
}
