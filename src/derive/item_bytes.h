/* The bytes that each single work-item touches through a pointer. Patterns bound what a part
 * touches; this tells whether two work-items ever meet. */
#ifndef CWI_DERIVE_ITEM_BYTES_H
#define CWI_DERIVE_ITEM_BYTES_H

#include "base/alloc.h"

#include <stdint.h>

/* The launch's three axes, and then a loop that steps over other work-items' elements. */
enum { CWI_ITEM_AXES = 4, CWI_LOOP_AXIS = 3 };

/* Work-item `id`, counted from 0, keeps to the bytes from `low` to before `high`, each moved by
 * stride * id. They count from the start of the data. All zero touches nothing. */
typedef struct cwi_item_bytes {
    int64_t stride[CWI_ITEM_AXES];
    int64_t first[CWI_ITEM_AXES], last[CWI_ITEM_AXES]; /* the ids that touch anything */
    int64_t low, high;
    int64_t least, past; /* bound what all work-items touch */
    bool is_touched;
    bool is_written;
    bool is_irregular; /* only the bounds hold */
} cwi_item_bytes;

/* Makes `all` hold `more` too. */
void cwi_item_bytes_add(cwi_item_bytes *all, const cwi_item_bytes *more);

/* Whether no byte is touched by two work-items. */
bool cwi_item_bytes_are_own(const cwi_item_bytes *bytes);

static inline bool cwi_item_bytes_meet(const cwi_item_bytes *a, const cwi_item_bytes *b)
{
    return a->is_touched && b->is_touched && a->least < b->past && b->least < a->past;
}

#endif
