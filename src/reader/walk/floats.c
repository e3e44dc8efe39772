/* Notes the arithmetic on floats whose rounding could depend on the code around a kernel.
 *
 * Within an expression the front end contracts a product with a sum, and lists the two as one call.
 * A product that reaches a sum in any other way is loose. An optimiser may contract that too, by
 * what else uses it and by which block it has moved it to. */
#include "reader/walk/internal.h"

enum {
    PASSES = 1,  /* its result may be an operand as it is, but for the sign */
    PRODUCT = 2, /* its last step may be a multiplication */
    SUM = 4,     /* its first step may be an addition */
    BRANCHES = 8,
    ROUGH = 16
};

/* Instructions and built-in functions. Any other may be all that is not PASSES. */
static const struct {
    unsigned kinds;
    const char *names;
} operations[] = {
    {0, " fma fabs fmin fmax min max clamp floor ceil trunc rint step sitofp uitofp "},
    {PASSES, " fneg freeze fpext fptrunc extractvalue select shuffle shuffle2 copysign "},
    {PRODUCT, " fmul fdiv sqrt exp exp2 log log2 dot "},
    {SUM, " fadd fsub "},
    {PRODUCT | SUM, " mix cross "},
    {PRODUCT | BRANCHES, " sin cos sincos tan tanh atan erf pow length "},
    {ROUGH, " mad "},
    {ROUGH | PRODUCT, " rsqrt "},
    {ROUGH | PRODUCT | SUM | BRANCHES, " normalize fast_normalize fast_length fast_distance "},
};

static unsigned kinds_of(cwi_word name)
{
    if (cwi_word_starts(name, "convert_")) {
        return PASSES;
    }
    if (cwi_word_starts(name, "native_") || cwi_word_starts(name, "half_")) {
        return ROUGH | PRODUCT;
    }
    cwi_phrase key = cwi_phrase_of(" %.*s ", (int)CWI_MIN(name.length, 32), name.at);
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        if (strstr(operations[i].names, key.text)) {
            return operations[i].kinds;
        }
    }
    return PRODUCT | SUM | BRANCHES;
}

static bool is_of_kind(const cwi_ir_type *type, cwi_ir_kind kind)
{
    return type && cwi_element_of(type)->kind == kind;
}

void cwi_note_conversion(cwi_walk *walk, const cwi_instruction *instruction,
                         const cwi_expression *operands)
{
    for (size_t i = 0;
         is_of_kind(instruction->type, CWI_IR_OTHER) && i < instruction->operand_count; i++) {
        unsigned depends = cwi_node_at(walk, operands[i]).depends;
        if (is_of_kind(instruction->operands[i].type, CWI_IR_INTEGER) && (depends & CWI_ON_ITEM) &&
            !(depends & CWI_ON_MEMORY)) {
            walk->facts->effects |= CWI_DOES_ID_FLOATS;
        }
    }
}

void cwi_note_branch(cwi_walk *walk)
{
    walk->floats.is_unsteady |= walk->floats.product_guard != CWI_FALSE;
}

/* Paths also part and join without a branch after the first product. */
static void note_step(cwi_walk *walk)
{
    if (walk->loop || walk->floats.product_guard != walk->path.guard) {
        cwi_note_branch(walk);
    }
}

static unsigned latest_products(const cwi_walk *walk)
{
    return (unsigned)CWI_FIRST_PRODUCTS << walk->floats.stretch;
}

/* Nothing is moved into such a call, so the products that it takes are of no concern. */
static void note_branching_call(cwi_walk *walk)
{
    if (walk->floats.has_loose_product || !(latest_products(walk) << 1 & CWI_ANY_PRODUCTS)) {
        cwi_note_branch(walk);
    } else {
        walk->floats.stretch++;
    }
}

/* Which of two products is contracted depends on the order that an optimiser gives the operands. */
static void note_sum(cwi_walk *walk, const cwi_expression *operands, size_t count)
{
    size_t loose = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned products = cwi_products_of(walk, operands[i]);
        loose += products != 0;
        walk->floats.is_unsteady |= loose > 1 || (products & ~latest_products(walk));
    }
    walk->floats.has_loose_product |= loose > 0;
    walk->floats.loop_has_sum |= walk->loop != 0;
}

/* An optimiser folds a factor of 1, or two constant factors, and is then free with the sum. */
static bool may_be_plain_sum(const cwi_walk *walk, const cwi_expression *factors)
{
    unsigned a = cwi_node_at(walk, factors[0]).depends & ~(unsigned)CWI_ANY_PRODUCTS;
    unsigned b = cwi_node_at(walk, factors[1]).depends & ~(unsigned)CWI_ANY_PRODUCTS;
    return !a || !b || (a | b) == CWI_IS_NOT_ONE;
}

unsigned cwi_note_arithmetic(cwi_walk *walk, const cwi_instruction *instruction, cwi_word name,
                             const cwi_expression *operands, unsigned depends)
{
    if (!is_of_kind(instruction->type, CWI_IR_OTHER)) {
        return depends;
    }
    bool is_contracted = cwi_word_starts(name, "llvm.fmuladd") && instruction->operand_count == 3;
    unsigned kinds = !is_contracted ? kinds_of(name) : may_be_plain_sum(walk, operands) ? SUM : 0;
    bool is_double_function = instruction->opcode == CWI_OP_CALL && (kinds & PRODUCT) &&
                              cwi_element_of(instruction->type)->size > sizeof(float);
    walk->facts->effects |= kinds & ROUGH ? CWI_DOES_ROUGH_FLOATS : 0;
    if (kinds & SUM) {
        note_sum(walk, operands, instruction->operand_count);
    }
    if ((kinds & BRANCHES) || is_double_function) {
        note_branching_call(walk);
    }
    if ((kinds & PRODUCT) && !walk->floats.product_guard) {
        walk->floats.product_guard = walk->path.guard;
    }
    note_step(walk);
    return kinds & PASSES ? depends
                          : (depends & ~(unsigned)(CWI_ANY_PRODUCTS | CWI_IS_NOT_ONE)) |
                                (kinds & PRODUCT ? latest_products(walk) : 0);
}

/* A pass that writes just where it has read, at an address of its own, leaves nothing to the next.
 */
void cwi_note_store(cwi_walk *walk, cwi_float_place *place, cwi_expression pointer,
                    unsigned products)
{
    bool is_own = place->read_in_loop == pointer && cwi_node_at(walk, pointer).loop == walk->loop;
    place->products |= (uint16_t)products;
    walk->floats.loop_carries_product |= products && walk->loop && place->read_in_loop && !is_own;
    note_step(walk);
}

unsigned cwi_note_load(const cwi_walk *walk, cwi_float_place *place, cwi_expression pointer)
{
    if (walk->loop) {
        place->read_in_loop =
            !place->read_in_loop || place->read_in_loop == pointer ? pointer : CWI_TRUE;
    }
    return place->products;
}

/* The pass that gets a product from the one before it is not walked. */
cwi_contraction cwi_contraction_of(const cwi_float_notes *notes)
{
    if (notes->loop_carries_product && notes->loop_has_sum) {
        return CWI_CONTRACTION_OPEN;
    }
    return !notes->has_loose_product ? CWI_CONTRACTION_FIXED
           : notes->is_unsteady      ? CWI_CONTRACTION_OPEN
                                     : CWI_CONTRACTION_STEADY;
}
