/* The record of all runs, and of the data that they take turns on. */
#include "sched/runs/internal.h"

#include <stdlib.h>

cwi_runs *cwi_runs_create(cwi_mem *mem, cwi_costs *costs, cwi_runs_output *output, bool inspects)
{
    cwi_runs *runs = cwi_alloc(1, sizeof *runs);
    if (runs) {
        *runs = (cwi_runs){.mem = mem,
                           .stream = mem->stream,
                           .costs = costs,
                           .output = output,
                           .inspects = inspects};
    }
    return runs;
}

void cwi_runs_destroy(cwi_runs *runs)
{
    if (runs) {
        cwi_box_set_clear(&runs->borrows[0]);
        cwi_box_set_clear(&runs->borrows[1]);
        free(runs->found.items);
        free(runs->turns.items);
        free(runs);
    }
}

const cwi_list *cwi_runs_pending(const cwi_runs *runs)
{
    return &runs->pending;
}

size_t cwi_runs_working(const cwi_runs *runs)
{
    return runs->working_runs;
}

size_t cwi_runs_mapped(const cwi_runs *runs)
{
    return runs->ready_maps;
}

bool cwi_runs_add_data(cwi_runs *runs, const cw_data *data)
{
    while (runs->turns.count <= data->id) {
        if (!CWI_PUSH(runs->turns, (cwi_turns){0})) {
            return false;
        }
    }
    return true;
}

void cwi_runs_remove_data(cwi_runs *runs, const cw_data *data)
{
    cwi_turns *turns = cwi_turns_of(runs, data);
    *turns = (cwi_turns){.birth = turns->birth + 1};
}
