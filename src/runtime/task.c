/* The functions that add a task to a graph. */
#include "runtime/runtime.h"
#include "view/view.h"

#include <clweave/opencl.h>

static cw_task add(cw_graph *graph, cwi_task_kind kind, const cw_task_params *params)
{
    return cwi_view_add_task(graph, kind, params, graph && graph->object.runtime->checks);
}

cw_task cw_graph_add_kernel(cw_graph *graph, const cw_task_params *params)
{
    return add(graph, CWI_TASK_KERNEL, params);
}

cw_task cw_graph_add_library(cw_graph *graph, const cw_task_params *params)
{
    return add(graph, CWI_TASK_LIBRARY, params);
}

cw_task cw_graph_add_host(cw_graph *graph, const cw_task_params *params)
{
    return add(graph, CWI_TASK_HOST, params);
}

cw_task cw_graph_add_copy(cw_graph *graph, const cw_task_params *params)
{
    return add(graph, CWI_TASK_COPY, params);
}

cw_task cw_graph_add_fill(cw_graph *graph, const cw_task_params *params)
{
    return add(graph, CWI_TASK_FILL, params);
}

cw_task cw_graph_add_fetch(cw_graph *graph, const cw_task_params *params)
{
    return add(graph, CWI_TASK_FETCH, params);
}
