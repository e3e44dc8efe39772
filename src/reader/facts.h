/* What a kernel does with its pointers, as its source says: plain data, with no tie to Clang. */
#ifndef CWI_READER_FACTS_H
#define CWI_READER_FACTS_H

#include "base/alloc.h"
#include "base/error.h"

/* The operands are `a`, `b` and `c`. Arithmetic is modulo 2^bits. */
typedef enum cwi_operation {
    CWI_CONSTANT, /* `value`, with its sign extended; a truth is 0 or 1 */
    CWI_UNKNOWN,
    CWI_BETWEEN, /* unknown, from a to b */
    CWI_AT_MOST, /* unknown, from 0 to a, if a is not negative */

    /* Of the parameter `index`. */
    CWI_SCALAR,     /* the bits from byte `value` on */
    CWI_IS_NULL,    /* an atom */
    CWI_IMAGE_SIZE, /* along the axis `value` */

    /* Along the launch's axis `index`. */
    CWI_GLOBAL_ID,
    CWI_LOCAL_ID,
    CWI_GROUP_ID,
    CWI_GLOBAL_SIZE,
    CWI_LOCAL_SIZE,
    CWI_GROUP_COUNT,
    CWI_GLOBAL_OFFSET,
    CWI_RANK,

    /* Of the loop `index`. */
    CWI_PASS,  /* the passes before this one */
    CWI_TRIPS, /* that number when the loop ends */

    CWI_ADD,
    CWI_SUBTRACT,
    CWI_MULTIPLY,
    CWI_DIVIDE,
    CWI_DIVIDE_UNSIGNED,
    CWI_REMAINDER,
    CWI_REMAINDER_UNSIGNED,
    CWI_SHIFT_LEFT,
    CWI_SHIFT_RIGHT,
    CWI_SHIFT_RIGHT_UNSIGNED,
    CWI_AND,
    CWI_OR,
    CWI_XOR,
    CWI_EXTEND,
    CWI_EXTEND_UNSIGNED,
    CWI_TRUNCATE,

    /* Atoms, as is an unknown of one bit. */
    CWI_LESS,
    CWI_LESS_UNSIGNED,
    CWI_EQUAL,

    CWI_BRANCH, /* a truth: b if the atom a holds, and else c. Truths form a decision diagram. */
    CWI_SELECT, /* b if the truth a holds, and else c */

    /* These exist only while a kernel is walked. */
    CWI_CARRIED,
    CWI_POINTER,
    CWI_LANES
} cwi_operation;

/* What a value depends on, besides the launch's sizes and scalars. */
enum {
    CWI_ON_ITEM = 1,   /* anything else that differs between work-items or passes */
    CWI_ON_MEMORY = 2, /* the contents of data */
    CWI_ON_GUESS = 4,  /* something else that has not been followed */
    CWI_ON_PASS = 8,   /* the passes of a loop */
    CWI_ON_UNKNOWNS = CWI_ON_MEMORY | CWI_ON_GUESS
};

/* An expression's position among those of its kernel. The first two are the truths. */
typedef uint32_t cwi_expression;
enum { CWI_FALSE = 0, CWI_TRUE = 1 };

typedef struct cwi_expression_node {
    int64_t value;
    cwi_expression a, b, c;
    uint32_t index;
    uint32_t loop; /* the innermost that it changes with, or 0 */
    uint8_t operation;
    uint8_t bits;
    uint16_t depends;
} cwi_expression_node;

/* How a counter stands to its bound for as long as a loop goes on. */
typedef enum cwi_relation {
    CWI_UNCOUNTED,
    CWI_BELOW,
    CWI_UP_TO,
    CWI_ABOVE,
    CWI_DOWN_TO,
    CWI_UNEQUAL
} cwi_relation;

/* Another pass follows only if first + pass * step stands in this relation to the bound. */
typedef struct cwi_loop_facts {
    cwi_expression first, step, bound;
    uint8_t relation;
    bool is_signed;       /* the counter, where it is widened to be compared */
    bool compares_signed; /* the comparison */
    bool is_only_exit;
} cwi_loop_facts;

typedef enum cwi_certainty {
    CWI_PERHAPS,
    CWI_FOR_SOME_DATA, /* given its guard, only the contents of data decide */
    CWI_CERTAIN
} cwi_certainty;

typedef struct cwi_source_line {
    uint32_t number; /* 0 if it is not known */
    char file[60];   /* the end of its name */
} cwi_source_line;

/* One place in a kernel that goes through a pointer parameter, or several with the same address. */
typedef struct cwi_access_facts {
    uint32_t parameter;
    cwi_expression offset, length; /* in bytes, or in elements of an image */
    cwi_expression guard;
    uint8_t accumulates; /* a CW_REDUCE mode if it is such an atomic with no result, or 0 */
    uint8_t certainty;
    bool reads, writes;
    bool reads_first; /* nothing can have been written before */
    bool is_blind;    /* a function that is not known has been given the pointer */
    bool is_padded;   /* its last quarter may be the padding of a 3-vector */
    cwi_source_line line;
} cwi_access_facts;

/* What a kernel does besides. */
enum {
    CWI_DOES_BARRIER = 1, /* or any other call that a work-group makes together */
    CWI_DOES_LOCAL = 2,   /* it touches local memory */
    CWI_DOES_PRINT = 4,
    CWI_DOES_ATOMIC = 8,
    CWI_DOES_GLOBALS = 16, /* it touches variables of the program */
    CWI_DOES_GROUPS = 32,  /* it asks for its work-group's id or size, or its place in that */
    CWI_DOES_SUB_GROUPS = 64,
    CWI_DOES_ID_FLOATS = 128,   /* it makes floats of ids or counters, with no data in them */
    CWI_DOES_ROUGH_FLOATS = 256 /* it calls what favours speed over accuracy, such as mad */
};

/* Which of a kernel's products of floats are contracted with a sum. One is loose if it reaches a
 * sum with which the front end has not contracted it. */
typedef enum cwi_contraction {
    CWI_CONTRACTION_FIXED,  /* none is loose */
    CWI_CONTRACTION_STEADY, /* the same ones, while they stay in one block and keep their uses */
    CWI_CONTRACTION_OPEN    /* it depends on the code around the kernel */
} cwi_contraction;

typedef struct cwi_code_facts {
    CWI_ARRAY(cwi_expression_node) nodes; /* operands come before their users */
    CWI_ARRAY(cwi_loop_facts) loops;
    CWI_ARRAY(cwi_access_facts) accesses; /* sorted by parameter */
    size_t parameter_count;
    unsigned effects;
    cwi_contraction contraction;

    /* A bit for each of the first 64 parameters: some write may come before a read of it. */
    uint64_t late_reads;
    size_t array_bytes; /* of a work-item's arrays and structs, with each call's counted anew */
    cwi_phrase unknown; /* if not empty: why nothing is known */
} cwi_code_facts;

/* How many of a, b and c an operation has. */
unsigned cwi_operand_count(cwi_operation operation);

/* Works out arithmetic, a conversion or a comparison on constants of `operand_bits`. False if the
 * result is undefined. */
bool cwi_fold(cwi_operation operation, unsigned bits, unsigned operand_bits, int64_t a, int64_t b,
              int64_t *result);

/* The low `bits` of a value, with the sign extended or with zeros. */
static inline int64_t cwi_signed(int64_t value, unsigned bits)
{
    return (int64_t)((uint64_t)value << (64 - bits)) >> (64 - bits);
}

static inline uint64_t cwi_unsigned(int64_t value, unsigned bits)
{
    return (uint64_t)value << (64 - bits) >> (64 - bits);
}

/* Such as "heat.cl:12". */
cwi_phrase cwi_line_phrase(const cwi_source_line *line);

/* Makes `a` stand for another device's listing too. False unless they have the same accesses. */
bool cwi_code_facts_join(cwi_code_facts *a, const cwi_code_facts *b);
void cwi_code_facts_clear(cwi_code_facts *facts);

#endif
