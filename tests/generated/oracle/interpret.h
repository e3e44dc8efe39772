/* Runs a launch, one work-item after another, and records what each of them touches. */
#ifndef TESTS_GENERATED_ORACLE_INTERPRET_H
#define TESTS_GENERATED_ORACLE_INTERPRET_H

#include "generated/launch.h"

enum { MOST_TOUCHES = 1 << 15 };

typedef enum touch_kind {
    TOUCH_READ,
    TOUCH_WRITE,
    TOUCH_SUM, /* these three are atomics whose results are not used */
    TOUCH_MIN,
    TOUCH_MAX,
    TOUCH_EXCHANGE /* any other atomic */
} touch_kind;

/* One access to global memory. */
typedef struct touch {
    uint32_t offset;
    uint16_t own;     /* a bit for each byte that this work-item was the last to write */
    uint8_t item[3];  /* counted from 0, whatever the launch's offset */
    uint8_t position; /* of the argument */
    uint8_t kind;
    uint8_t bytes;
    uint8_t flavour; /* tells the types apart that a compiler may take never to overlap */
    bool is_signed;
} touch;

typedef enum outcome {
    OUTCOME_INSIDE,
    OUTCOME_OUTSIDE,  /* before the start of an array, or beyond ARRAY_REACH */
    OUTCOME_UNDEFINED /* or too long */
} outcome;

typedef struct record {
    touch touches[MOST_TOUCHES];
    size_t touch_count;
    bool observed_groups;

    /* For each array, the end of the last byte that was touched, and the contents up to there. */
    size_t reach[POINTER_COUNT];
    uint8_t contents[POINTER_COUNT][ARRAY_REACH];
} record;

/* Does not look at the shapes of the arrays, so that they can be fitted to the record. */
outcome interpret(const tree *kernel, const launch *run, record *out);

#endif
