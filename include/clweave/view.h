/* Views: data that shares the elements of other data.
 *
 * A view is a cw_data, and goes wherever one does. Tasks, reads, writes and maps take effect in
 * order across all the views of some data. Regions and boxes count in the view's own elements, and
 * a kernel sees those packed, from index 0. A view keeps its data alive; release it with
 * cw_data_release. Errors and NULL are as in clweave.h. */
#ifndef CLWEAVE_VIEW_H
#define CLWEAVE_VIEW_H

#include <clweave/clweave.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A box of `data`, which may be a view itself. */
CW_API cw_data *cw_data_slice(cw_data *data, cw_box box);

/* The bytes of `data` under the size, type, channels or record_bytes of `params`, which must add up
 * to as many. `data` must be contiguous, and `params` may have a name but no contents. */
CW_API cw_data *cw_data_reshape(cw_data *data, const cw_data_params *params);

#ifdef __cplusplus
}
#endif

#endif
