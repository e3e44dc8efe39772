/* Scratch copies of a task's arrays, on which its kernel is run with poison in every byte that it
 * has not declared it reads. */
#ifndef CWI_CHECK_SCRATCH_H
#define CWI_CHECK_SCRATCH_H

#include "check/check.h"

enum {
    CWI_POISON_COUNT = 4, /* 0 is the reference; the later ones are the bolder */
    CWI_MAX_PERIOD = 512
};

/* Bytes of a copy, counted from the start of its front guard. */
typedef struct cwi_stretch {
    size_t start;
    size_t end;
} cwi_stretch;

/* Disjoint, and in order. */
typedef CWI_ARRAY(cwi_stretch) cwi_stretches;

/* One array between two guard zones. Arguments that share an allocation in a real launch share a
 * copy here, which then has all their regions. */
typedef struct cwi_copy {
    const cw_data *data;
    const cwi_access *access; /* the one that a finding names: the first that writes, if any does */
    const unsigned char *contents;
    cwi_buffer buffer; /* what the kernel is given: guard, array, guard */
    size_t front;      /* the bytes of the front guard: a multiple of `period` */

    unsigned char *before;    /* the buffer as the last launch found it */
    unsigned char *reference; /* where writable: as the launch with poison 0 left it */
    unsigned char *touched;   /* where writable: not 0 once some launch has changed the byte */

    /* What the work-items in hand have declared. */
    cwi_stretches readable;
    cwi_stretches writable;
    cwi_stretches promised; /* they must write all of it */

    const unsigned char
        *start; /* of a reduction: what its array starts as; NULL for the identity */

    size_t period; /* of the poison: one value, or one struct */
    unsigned char poison[CWI_POISON_COUNT][CWI_MAX_PERIOD];
} cwi_copy;

typedef struct cwi_scratch {
    const cwi_check *check;
    cwi_error *error;
    cwi_copy *copies;
    size_t count;
    cwi_launch_arg *args;
    cw_box items;  /* the work-items in hand */
    size_t values; /* the periods in all the buffers together */
} cwi_scratch;

/* These return false after setting the scratch's error. It is to be closed whatever happens. */
bool cwi_scratch_open(cwi_scratch *scratch, const cwi_check *check, cwi_error *error);
void cwi_scratch_close(cwi_scratch *scratch);

/* The copy behind an access; NULL if its array is empty. */
cwi_copy *cwi_scratch_copy(const cwi_scratch *scratch, const cwi_access *access);

/* Takes up some of the task's work-items, on work-group boundaries, and clears `touched`. */
bool cwi_scratch_choose(cwi_scratch *scratch, const cw_box *items);

/* Runs them. Counting through all the buffers, the first `values` periods get `poison` where they
 * are not readable, and the rest poison 0. */
bool cwi_scratch_run(cwi_scratch *scratch, size_t poison, size_t values);

/* The kernel's parameter that a finding about this copy names. */
static inline const cw_parameter *cwi_copy_parameter(const cwi_scratch *scratch,
                                                     const cwi_copy *copy)
{
    return &scratch->check->task->kernel->facts->parameters[copy->access->position];
}

static inline size_t cwi_copy_values(const cwi_copy *copy)
{
    return (copy->buffer.bytes + copy->period - 1) / copy->period;
}

/* The copy's period, and its poison once `readable` holds all that the task reads. */
size_t cwi_poison_period(const cwi_copy *copy, const cw_parameter *parameter);
void cwi_poison_mix(cwi_copy *copy, const cw_parameter *parameter);

#endif
