/* The state of a walk.
 *
 * Every value is an expression, and equal expressions are one node. Both sides of a branch are
 * walked, each under its guard, and merged where they meet. Calls are walked in place. */
#ifndef CWI_READER_WALK_INTERNAL_H
#define CWI_READER_WALK_INTERNAL_H

#include "reader/walk/walk.h"

#include <stdlib.h>

/* The `bits` of what is no integer. */
enum { CWI_OPAQUE = 0, CWI_ADDRESS = 65, CWI_VECTOR = 66 };

enum { CWI_MOST_LANES = 4 };

/* The `value` of a CWI_POINTER, which says what its `index` is. Its offset is `a`. */
typedef enum cwi_base {
    CWI_TO_PARAMETER,
    CWI_TO_PRIVATE,
    CWI_TO_TABLE,
    CWI_TO_VARIABLE,
    CWI_TO_LOCAL,
    CWI_TO_NOTHING,
    CWI_TO_SAMPLER /* `index` has its flags */
} cwi_base;

/* A piece of a private object that has been stored as one. */
typedef struct cwi_cell {
    uint32_t object;
    uint32_t next; /* of the same object, + 1 */
    size_t offset, size;
} cwi_cell;

/* Among what an opaque value depends on. */
enum {
    CWI_ON_FLOAT_ARGUMENT = 0x10,
    CWI_IS_NOT_ONE = 0x20, /* it is a literal other than 1 and -1 */

    /* It may be a product of floats. There is a bit for each stretch between two calls of built-in
     * functions that may branch. */
    CWI_FIRST_PRODUCTS = 0x100,
    CWI_ANY_PRODUCTS = 0xff00,
    CWI_ONLY_OF_FLOATS = CWI_ON_FLOAT_ARGUMENT | CWI_IS_NOT_ONE | CWI_ANY_PRODUCTS
};

/* Memory through which a compiler may follow a float. */
typedef struct cwi_float_place {
    uint16_t products;
    cwi_expression read_in_loop; /* through this pointer; CWI_TRUE for several, or CWI_FALSE */
} cwi_float_place;

typedef struct cwi_float_notes {
    cwi_expression product_guard; /* of the first, or CWI_FALSE */
    unsigned stretch;
    bool has_loose_product, is_unsteady;
    bool loop_carries_product, loop_has_sum;
    cwi_float_place local;          /* since the last barrier */
    cwi_float_place parameters[64]; /* later ones share these */
} cwi_float_notes;

typedef struct cwi_private {
    size_t size;
    uint32_t first_cell; /* + 1 */
    bool is_gone;
    cwi_float_place floats;
} cwi_private;

/* A place in the code: when it is reached, and what the cells hold then. 0 is not known. */
typedef struct cwi_path {
    cwi_expression guard;
    CWI_ARRAY(cwi_expression) cells;
} cwi_path;

typedef struct cwi_sighting {
    cwi_access_facts access;
    uint32_t location;
    bool is_in_loop;
} cwi_sighting;

typedef struct cwi_truth_memo {
    cwi_expression a, b, c, result;
} cwi_truth_memo;

typedef struct cwi_walk {
    cwi_listing *listing;
    cwi_code_facts *facts;
    bool has_stopped; /* then every step is harmless, and its result meaningless */
    bool lacks_memory;
    size_t steps;
    uint32_t location; /* of the instruction at hand */

    CWI_ARRAY(cwi_expression_node) nodes;
    CWI_ARRAY(uint16_t) depths;
    uint32_t *table; /* of nodes + 1 */
    size_t table_size;
    cwi_truth_memo *memos;

    CWI_ARRAY(cwi_private) privates;
    CWI_ARRAY(cwi_cell) cells;
    CWI_ARRAY(const cwi_ir_table *) tables;
    cwi_path path;

    CWI_ARRAY(cwi_loop_facts) loops; /* the first is not one */
    uint32_t loop;                   /* the innermost that is being walked, or 0 */
    unsigned nesting;                /* of loops and calls */
    CWI_ARRAY(cwi_sighting) sightings;
    bool has_written;
    cwi_float_notes floats;
} cwi_walk;

/* A jump that has been walked. */
typedef struct cwi_jump {
    size_t from, to; /* blocks; `from` is SIZE_MAX out of a loop */
    cwi_expression guard;
} cwi_jump;

/* One call of a function. */
typedef struct cwi_frame {
    const cwi_function *function;
    cwi_expression *registers;
    cwi_path *arrivals; /* for each block, and last for the return */
    CWI_ARRAY(cwi_jump) jumps;
    cwi_expression result;
    bool has_result;
} cwi_frame;

static inline const cwi_ir_type *cwi_element_of(const cwi_ir_type *type)
{
    return type->kind == CWI_IR_VECTOR ? type->element : type;
}

static inline cwi_expression_node cwi_node_at(const cwi_walk *walk, cwi_expression expression)
{
    return walk->nodes.items[expression];
}

static inline bool cwi_is_integer(const cwi_walk *walk, cwi_expression expression)
{
    return walk->nodes.items[expression].bits - 1U < 64;
}

/* ---- walk.c ---- */

/* Makes the whole kernel unknown. `cause` goes on from the source line. */
void cwi_give_up(cwi_walk *walk, const char *format, ...) CWI_PRINTF(2);

/* Stops the walk unless an allocation has succeeded. */
bool cwi_walk_got(cwi_walk *walk, bool allocated);

/* Counts work against the limit. False once the walk has stopped. */
bool cwi_walk_goes_on(cwi_walk *walk, size_t steps);

/* ---- nodes.c ---- */

bool cwi_nodes_open(cwi_walk *walk);
cwi_expression cwi_make(cwi_walk *walk, cwi_expression_node node);
cwi_expression cwi_constant(cwi_walk *walk, unsigned bits, int64_t value);
bool cwi_is_constant(const cwi_walk *walk, cwi_expression expression, int64_t *value);

/* A value of its own, or one that is not followed at all if `bits` is CWI_OPAQUE. */
cwi_expression cwi_unknown(cwi_walk *walk, unsigned bits, unsigned depends);
cwi_expression cwi_unknown_of(cwi_walk *walk, const cwi_ir_type *type, unsigned depends);
cwi_expression cwi_between(cwi_walk *walk, unsigned bits, const int64_t *values, size_t count);

cwi_expression cwi_pointer(cwi_walk *walk, cwi_base base, size_t index, cwi_expression offset);

/* Vectors of up to four integers are followed. A scalar stands for all lanes. */
size_t cwi_lane_count(const cwi_ir_type *type);
cwi_expression cwi_lanes(cwi_walk *walk, const cwi_expression *lanes, size_t count);
cwi_expression cwi_lane(cwi_walk *walk, cwi_expression vector, size_t lane, unsigned bits);

/* The value if it is of this type, and else an unknown that is. */
cwi_expression cwi_as_type(cwi_walk *walk, cwi_expression value, const cwi_ir_type *type);

/* ---- arithmetic.c: on integers ---- */

cwi_expression cwi_compute(cwi_walk *walk, cwi_operation operation, cwi_expression a,
                           cwi_expression b);
cwi_expression cwi_resize(cwi_walk *walk, cwi_expression value, unsigned bits, bool is_signed);

/* a + b * factor, in 64 bits. */
cwi_expression cwi_add_scaled(cwi_walk *walk, cwi_expression a, cwi_expression b, size_t factor);

/* These two take values of any kind. */
cwi_expression cwi_select(cwi_walk *walk, cwi_expression truth, cwi_expression a, cwi_expression b);
cwi_expression cwi_move_pointer(cwi_walk *walk, cwi_expression pointer, cwi_expression bytes);

/* ---- truth.c ---- */

cwi_expression cwi_truth_of(cwi_walk *walk, cwi_expression atom);
cwi_expression cwi_if(cwi_walk *walk, cwi_expression truth, cwi_expression a, cwi_expression b);

static inline cwi_expression cwi_not(cwi_walk *walk, cwi_expression a)
{
    return cwi_if(walk, a, CWI_FALSE, CWI_TRUE);
}

static inline cwi_expression cwi_both(cwi_walk *walk, cwi_expression a, cwi_expression b)
{
    return cwi_if(walk, a, b, CWI_FALSE);
}

static inline cwi_expression cwi_either(cwi_walk *walk, cwi_expression a, cwi_expression b)
{
    return cwi_if(walk, a, CWI_TRUE, b);
}

static inline bool cwi_implies(cwi_walk *walk, cwi_expression a, cwi_expression b)
{
    return cwi_if(walk, a, b, CWI_TRUE) == CWI_TRUE;
}

/* A simpler truth that equals `truth` wherever `given` holds. */
cwi_expression cwi_given(cwi_walk *walk, cwi_expression truth, cwi_expression given);

/* ---- private.c ---- */

cwi_expression cwi_private_create(cwi_walk *walk, size_t size);

/* The cell, which is made if need be; UINT32_MAX on failure. */
uint32_t cwi_private_cell(cwi_walk *walk, uint32_t object, size_t offset, size_t size);

/* These take a CWI_POINTER to a private object. A store holds only where `when` does. A value of 0
 * forgets what was there, and a size of SIZE_MAX is all of the object. */
cwi_expression cwi_private_load(cwi_walk *walk, cwi_expression pointer, const cwi_ir_type *type);
void cwi_private_store(cwi_walk *walk, cwi_expression pointer, size_t size, cwi_expression value,
                       cwi_expression when);

/* From a pointer of any kind. */
void cwi_private_copy(cwi_walk *walk, cwi_expression to, cwi_expression from, size_t size,
                      unsigned products);

void cwi_path_copy(cwi_walk *walk, cwi_path *to, const cwi_path *from);

/* Returns the truth that tells `from` apart from what had arrived before. */
cwi_expression cwi_path_merge(cwi_walk *walk, cwi_path *to, const cwi_path *from,
                              cwi_expression guard);

/* ---- floats.c ---- */

static inline unsigned cwi_products_of(const cwi_walk *walk, cwi_expression value)
{
    return cwi_node_at(walk, value).depends & CWI_ANY_PRODUCTS;
}

void cwi_note_conversion(cwi_walk *walk, const cwi_instruction *instruction,
                         const cwi_expression *operands);

/* `name` is that of the instruction, or of the built-in function that it calls. It is given what
 * the operands depend on, and returns what the result does. */
unsigned cwi_note_arithmetic(cwi_walk *walk, const cwi_instruction *instruction, cwi_word name,
                             const cwi_expression *operands, unsigned depends);
void cwi_note_branch(cwi_walk *walk);
void cwi_note_store(cwi_walk *walk, cwi_float_place *place, cwi_expression pointer,
                    unsigned products);

/* For a value that has not been followed from its store. Returns the products that it may be. */
unsigned cwi_note_load(const cwi_walk *walk, cwi_float_place *place, cwi_expression pointer);

cwi_contraction cwi_contraction_of(const cwi_float_notes *notes);

/* ---- memory.c ---- */

/* What is done through a pointer. */
typedef struct cwi_motion {
    cwi_expression length;
    const cwi_ir_type *loads; /* or NULL, for no result */
    cwi_expression stores;    /* or 0 */
    unsigned *products; /* of a motion without those two: a read adds to it, and a write takes it */
    uint8_t accumulates;
    bool reads, writes;
    bool is_blind, is_padded;
    bool has_gaps; /* some of the bytes, or all, may be left out */
} cwi_motion;

/* `space` is that of the pointer's type. */
cwi_expression cwi_go_through(cwi_walk *walk, cwi_expression pointer, unsigned space,
                              const cwi_motion *motion);

/* Anywhere in what it points to. */
void cwi_go_anywhere(cwi_walk *walk, cwi_expression pointer, unsigned space, bool writes);

/* For a pointer whose number matters, so that its array must be there as a whole. */
void cwi_expose_address(cwi_walk *walk, cwi_expression pointer);
cwi_expression cwi_compare_pointers(cwi_walk *walk, cwi_operation operation, cwi_expression a,
                                    cwi_expression b);

/* ---- instructions.c ---- */

cwi_expression cwi_operand_value(cwi_walk *walk, const cwi_frame *frame,
                                 const cwi_operand *operand);

/* Any but a phi and one that ends a block. */
cwi_expression cwi_execute(cwi_walk *walk, cwi_frame *frame, const cwi_instruction *instruction);

/* ---- builtins.c, transfers.c ---- */

/* A call of a function that the program does not define. */
typedef struct cwi_builtin_call {
    const cwi_instruction *instruction;
    const cwi_expression *arguments;
    cwi_word name;  /* as in the source */
    cwi_word types; /* of its parameters, mangled */
} cwi_builtin_call;

cwi_expression cwi_call_builtin(cwi_walk *walk, const cwi_instruction *instruction,
                                const cwi_expression *arguments);

/* False unless it is known to go through its pointers in some way. */
bool cwi_call_transfer(cwi_walk *walk, const cwi_builtin_call *call, cwi_expression *result);

/* ---- flow.c ---- */

cwi_expression cwi_call_function(cwi_walk *walk, const cwi_function *function,
                                 const cwi_expression *arguments);

/* Walks those of the blocks that have been jumped to, from the path at hand for the first. */
void cwi_walk_blocks(cwi_walk *walk, cwi_frame *frame, size_t first, size_t past);

/* ---- loops.c ---- */

/* Walks the loop that starts at this block, from the path at hand. */
void cwi_walk_loop(cwi_walk *walk, cwi_frame *frame, size_t header);

/* ---- counters.c ---- */

/* A value that a pass may change, as the pass finds it; 0 if that cannot be followed. */
cwi_expression cwi_carry(cwi_walk *walk, cwi_expression initial);

/* Whether what a pass leaves is still of the kind that was carried into it. */
bool cwi_can_settle(const cwi_walk *walk, cwi_expression carried, cwi_expression left);

/* Gives a carried value its meaning, in every expression that has it. */
void cwi_settle(cwi_walk *walk, cwi_expression carried, cwi_expression initial,
                cwi_expression left);

/* Finds the counters in the truth under which another pass follows. Returns the number of the last
 * pass, or 0 if that is not known. */
cwi_expression cwi_count_loop(cwi_walk *walk, cwi_expression stays);

/* ---- exits.c ---- */

/* A value as it is after a loop that has just been left; 0 if that is not known. */
cwi_expression cwi_after_loop(cwi_walk *walk, cwi_expression value, uint32_t loop,
                              cwi_expression last_pass);

/* ---- conclude.c ---- */

/* Turns the sightings into facts. */
void cwi_conclude(cwi_walk *walk);

#endif
