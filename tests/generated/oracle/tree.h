/* A kernel as a typed tree, in which every conversion is spelled out.
 *
 * The language is the part of OpenCL C that the grammar writes: integers, pointers, arrays, and
 * structs and vectors of up to 16 bytes. Nothing is recursive, so each variable has one place. */
#ifndef TESTS_GENERATED_ORACLE_TREE_H
#define TESTS_GENERATED_ORACLE_TREE_H

#include "generated/oracle/tokens.h"

#include <stdint.h>

enum {
    MOST_NODES = 1 << 15,
    MOST_TYPES = 1 << 11,
    MOST_FIELDS = 4,
    MOST_PARAMETERS = 20,
    PRIVATE_BYTES = 4096,
    LOCAL_BYTES = 8192
};

/* An address is the number of its memory times 2^56, plus an offset of either sign. The memory of
 * an argument is MEMORY_ARGUMENT plus its position. */
enum { MEMORY_NULL, MEMORY_PRIVATE, MEMORY_LOCAL, MEMORY_ARGUMENT, MEMORY_SHIFT = 56 };

static inline int64_t address_in(size_t memory, size_t offset)
{
    return (int64_t)((memory << MEMORY_SHIFT) + offset);
}

typedef enum type_kind {
    TYPE_VOID,
    TYPE_INTEGER,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_VECTOR
} type_kind;

typedef struct field {
    token name;
    const struct c_type *type;
    size_t offset;
} field;

typedef struct c_type {
    type_kind kind;
    bool is_signed;
    size_t bytes;
    const struct c_type *target; /* what a pointer, an array or a vector is of */
    field fields[MOST_FIELDS];
    size_t field_count;
} c_type;

typedef enum opcode {
    OP_CONSTANT,
    OP_LOAD,   /* from the address a; if `number` is set, a vector is aligned only as its lanes */
    OP_STORE,  /* b at the address a */
    OP_MODIFY, /* the same, where b starts with OP_OLD; gives the old value if `number` is set */
    OP_OLD,
    OP_CONVERT,
    OP_ADVANCE, /* the address a by b times `number` bytes */
    OP_CHOOSE,  /* a ? b : c */
    OP_COMMA,
    OP_CALL,     /* of the body b, with the list a of stores to its parameters */
    OP_VECTOR,   /* of the list a */
    OP_LANEWISE, /* the operation `number` on each lane of a and b */
    OP_QUERY,    /* `number` is a query, and a the axis */
    OP_ATOMIC,   /* `number` is an atomic, on the address a with the operand b */
    OP_CLAMP,
    OP_SELECT, /* c ? b : a, with all three evaluated */

    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_MULTIPLY_24,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_MIN,
    OP_MAX,
    OP_DISTANCE,
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_GREATER,
    OP_GREATER_OR_EQUAL,
    OP_EQUAL,
    OP_UNEQUAL,

    OP_BLOCK,  /* the list a */
    OP_IF,     /* a, then b, else c */
    OP_LOOP,   /* while a: b, then c; the first test is skipped if `number` is set */
    OP_SWITCH, /* on a, into the list b */
    OP_CASE,
    OP_DEFAULT,
    OP_BREAK,
    OP_CONTINUE,
    OP_RETURN,
    OP_BARRIER /* only among the kernel's outermost statements */
} opcode;

typedef enum query {
    QUERY_GLOBAL_ID,
    QUERY_GLOBAL_SIZE,
    QUERY_GLOBAL_OFFSET,
    QUERY_WORK_DIM,
    QUERY_LOCAL_ID, /* from here on they depend on the work-group size */
    QUERY_LOCAL_SIZE,
    QUERY_GROUP_ID,
    QUERY_NUM_GROUPS,
    QUERY_COUNT
} query;

typedef enum atomic {
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_INC,
    ATOMIC_DEC,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_OR,
    ATOMIC_XCHG,
    ATOMIC_COUNT
} atomic;

typedef struct node {
    opcode operation;
    bool is_discarded; /* it is a whole statement */
    const c_type *type;
    int64_t number;
    struct node *a;
    struct node *b;
    struct node *c;
    struct node *next; /* in a list */
} node;

typedef struct tree {
    node nodes[MOST_NODES];
    size_t node_count;
    c_type types[MOST_TYPES];
    size_t type_count;

    /* Of the last function in the source. Its parameters lie together in private memory. */
    token name;
    const node *body;
    field parameters[MOST_PARAMETERS];
    size_t parameter_count;
} tree;

/* `source` must outlive the tree. */
void parse(const char *source, tree *out);

#endif
