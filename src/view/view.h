/* Turns what is asked of a view into the same on the data that has its elements, so that sched and
 * mem know nothing of views. */
#ifndef CWI_VIEW_VIEW_H
#define CWI_VIEW_VIEW_H

#include "graph/graph.h"

/* cwi_graph_add for a task whose arguments may be views. `checks` says that its declarations will
 * be verified. */
cw_task cwi_view_add_task(cw_graph *graph, cwi_task_kind kind, const cw_task_params *params,
                          bool checks);

/* cw_data_map, and cw_data_read to `to` or else cw_data_write from `from`, for a view. */
cw_status cwi_view_map(cw_data *view, cw_box box, cw_mode mode, cw_view *mapped, cwi_error *error);
cw_status cwi_view_transfer(cw_data *view, cw_box box, void *to, const void *from,
                            cwi_error *error);

#endif
