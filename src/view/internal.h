/* Where the elements of a view lie in its base.
 *
 * A view is a slice, which is a box of its base, or a span, which is a run of its base's bytes
 * under a shape of its own. The base of a span is never a view, and that of a slice is at most a
 * span.
 *
 * A view is also ordinary owned data. That storage, its stage, is allocated only when a task cannot
 * work in the base, and its contents count only for that task. */
#ifndef CWI_VIEW_INTERNAL_H
#define CWI_VIEW_INTERNAL_H

#include "view/view.h"

typedef struct cwi_view {
    cw_data *base; /* retained */
    bool is_span;
    bool is_contiguous;
    size_t offset;    /* bytes from the base's first element to the view's */
    size_t origin[3]; /* of a slice */
    void (*destroy_stage)(cwi_object *object);
} cwi_view;

/* A box of a base that holds some elements of a view. */
typedef struct cwi_cover {
    cw_box box;
    bool is_exact; /* it holds no others */
} cwi_cover;

/* ---- layout.c ---- */

/* Fills in what a user's box leaves out, or says why it is no box of the data. */
cw_status cwi_view_read_box(const cw_data *data, cw_box *box, cwi_error *error);

bool cwi_box_is_contiguous(const cw_box *box, const cw_data *data);
cwi_cover cwi_view_cover(const cw_data *view, const cw_box *box);

/* The mode that keeps the other elements of a cover, also where they are undefined. */
cw_mode cwi_cover_mode(const cwi_cover *cover, cw_mode mode);

cwi_window cwi_view_window(const cw_data *view, const cw_box *box);

/* ---- region.c ---- */

/* The region of the base that stands for an access of a view. It follows the launch as far as it
 * can; false if that is less than the access does. */
bool cwi_view_region(const cwi_body *body, const cwi_access *access, cw_region *region,
                     cwi_cover *cover);

/* ---- stage.c ---- */

/* These add the tasks that copy a box from the base to the view's stage, and back. */
void cwi_stage_in(cw_graph *graph, cw_data *view, const cw_box *box, cw_mode mode, int priority);
void cwi_stage_out(cw_graph *graph, cw_data *view, const cw_box *box, int priority);

/* Copies between two boxes of host memory, of one extent that is not empty. */
void cwi_copy_mapped(const cw_view *to, const cw_view *from, size_t element_bytes);

#endif
