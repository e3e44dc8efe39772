/* A program in LLVM's assembly language, as Clang lists it without optimising.
 *
 * Opening a listing only finds its lines. A function is parsed when it is first asked for. */
#ifndef CWI_READER_LISTING_LISTING_H
#define CWI_READER_LISTING_LISTING_H

#include "reader/facts.h"

typedef struct cwi_listing cwi_listing;

typedef struct cwi_word {
    const char *at;
    size_t length;
} cwi_word;

static inline bool cwi_word_is(cwi_word word, const char *text)
{
    return word.length == strlen(text) && memcmp(word.at, text, word.length) == 0;
}

static inline bool cwi_word_starts(cwi_word word, const char *text)
{
    return word.length >= strlen(text) && memcmp(word.at, text, strlen(text)) == 0;
}

typedef enum cwi_ir_kind {
    CWI_IR_OTHER, /* floats, and all else that no index is followed through */
    CWI_IR_VOID,
    CWI_IR_INTEGER,
    CWI_IR_POINTER,
    CWI_IR_HANDLE, /* an image, sampler or event, where those are not pointers */
    CWI_IR_VECTOR,
    CWI_IR_ARRAY,
    CWI_IR_STRUCT
} cwi_ir_kind;

/* SPIR's numbers. */
enum { CWI_IN_PRIVATE, CWI_IN_GLOBAL, CWI_IN_CONSTANT, CWI_IN_LOCAL, CWI_IN_GENERIC };

typedef struct cwi_ir_type {
    uint8_t kind;
    uint8_t bits;  /* of an integer */
    uint8_t space; /* of a pointer */
    size_t size;   /* as an element of an array */
    size_t alignment;
    size_t count; /* of elements, or of fields */
    const struct cwi_ir_type *element;
    const struct cwi_ir_field *fields;
} cwi_ir_type;

typedef struct cwi_ir_field {
    const cwi_ir_type *type;
    size_t offset;
} cwi_ir_field;

/* A constant array of integers. */
typedef struct cwi_ir_table {
    const int64_t *values;
    size_t count;
    unsigned bits;
} cwi_ir_table;

typedef enum cwi_operand_kind {
    CWI_OPERAND_OTHER,
    CWI_OPERAND_REGISTER,
    CWI_OPERAND_INTEGER,  /* in every lane of a vector; 0 is also the null pointer */
    CWI_OPERAND_LANES,    /* a vector of constants: `lanes`, in which an undefined one is OTHER */
    CWI_OPERAND_VARIABLE, /* an address in the program's; `number` is not 0 unless it is the start
                           */
    CWI_OPERAND_LABEL     /* `number` is the block's position */
} cwi_operand_kind;

typedef struct cwi_operand {
    cwi_operand_kind kind;
    const cwi_ir_type *type;
    const cwi_ir_type *by_value; /* what a pointer that stands for a struct points to */
    int64_t number;
    const struct cwi_operand *lanes;
    const cwi_ir_table *table; /* of a variable, or NULL */
    unsigned space;            /* of a variable */
    bool is_one;               /* it is the float 1 or -1, in every lane */
} cwi_operand;

typedef enum cwi_opcode {
    CWI_OP_ALLOCATE, /* of `subject` */
    CWI_OP_LOAD,     /* pointer */
    CWI_OP_STORE,    /* value, pointer */
    CWI_OP_ADDRESS,  /* pointer to `subject`, indices */
    CWI_OP_COMPUTE,  /* `operation` on one operand or two */
    CWI_OP_COMPARE,  /* the same, perhaps swapped and negated */
    CWI_OP_RETYPE,   /* the same bits as another type */
    CWI_OP_TO_NUMBER,
    CWI_OP_OPAQUE, /* a result that is not followed */
    CWI_OP_SELECT,
    CWI_OP_PHI, /* value, label, ... */
    CWI_OP_EXTRACT,
    CWI_OP_INSERT,
    CWI_OP_SHUFFLE,
    CWI_OP_CALL,
    CWI_OP_JUMP,   /* label; or truth, label, label */
    CWI_OP_SWITCH, /* value, label, constant, label, ... */
    CWI_OP_RETURN,
    CWI_OP_UNREACHABLE,
    CWI_OP_UNSUPPORTED /* `name` says what it is */
} cwi_opcode;

typedef struct cwi_instruction {
    cwi_opcode opcode;
    cwi_operation operation;
    bool swaps, negates;
    bool is_used;    /* its result is an operand of something */
    bool is_partial; /* a load or store of a vector, for only some of its lanes */
    uint32_t result;
    uint32_t location;       /* for cwi_listing_line */
    const cwi_ir_type *type; /* of the result, or NULL */
    const cwi_ir_type *subject;
    cwi_word name; /* of the function that it calls */
    cwi_operand *operands;
    size_t operand_count;
} cwi_instruction;

/* Blocks are in the order of the source, so a loop is a run of them that ends with a jump back. */
typedef struct cwi_block {
    size_t first, past; /* instructions */
    size_t loop_past;   /* the block after the loop that this one starts, or 0 */
} cwi_block;

typedef struct cwi_function {
    const cwi_operand *parameters;
    size_t parameter_count;
    CWI_ARRAY(cwi_instruction) instructions;
    CWI_ARRAY(cwi_block) blocks;
    size_t register_count;
} cwi_function;

/* The text must outlive the listing. NULL if there is no memory. */
cwi_listing *cwi_listing_open(const char *text);
void cwi_listing_close(cwi_listing *listing);

/* NULL if it is not defined there. `*failure` is set if it is, but could not be parsed: to
 * CW_ERROR_NO_MEMORY, or CW_ERROR_INVALID. One thread at a time may ask. */
const cwi_function *cwi_listing_function(cwi_listing *listing, cwi_word name, cw_status *failure);

cwi_source_line cwi_listing_line(const cwi_listing *listing, uint32_t location);

#endif
