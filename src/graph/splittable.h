/* What keeps a launch from being cut. */
#ifndef CWI_GRAPH_SPLITTABLE_H
#define CWI_GRAPH_SPLITTABLE_H

#include "graph/body.h"

typedef enum cwi_hindrance_kind {
    CWI_UNHINDERED,
    CWI_DOES_NOT_FOLLOW,
    CWI_CROSSES_PARTS,
    CWI_REDUCES_SHARED,
    CWI_REDUCES_RETYPED,
    CWI_SUMS_FLOATS,
    CWI_KERNEL_IS_WHOLE
} cwi_hindrance_kind;

typedef struct cwi_hindrance {
    cwi_hindrance_kind kind;
    const cwi_access *writer; /* or NULL */
    const cwi_access *other;
} cwi_hindrance;

/* For a kernel task that is left to be split automatically, and has no axis for it. */
cwi_hindrance cwi_find_hindrance(const cwi_body *body, const cwi_task *task);

/* A clause that gives the cause and a way out. NULL if there is no memory. */
char *cwi_hindrance_text(const cwi_body *body, const cwi_task *task, const cwi_hindrance *why);

/* The same for a launch that has to be cut to fit, on a device that gives one data `room` bytes. It
 * offers only the ways out that can make it fit. */
char *cwi_hindrance_text_within(const cwi_body *body, const cwi_task *task,
                                const cwi_hindrance *why, size_t room);

#endif
