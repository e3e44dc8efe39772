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
        runs->borrows.address_space = cw_box1(0, SIZE_MAX);
        runs->borrows.counts.whole = &runs->borrows.address_space;
    }
    return runs;
}

void cwi_runs_destroy(cwi_runs *runs)
{
    if (runs) {
        cwi_region_map_reset(&runs->borrows.counts, 0);
        free((void *)runs->borrows.data.items);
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
    *cwi_turns_of(runs, data) = (cwi_turns){0};
    return !data->host || cwi_borrows_add(runs, data);
}

void cwi_runs_remove_data(cwi_runs *runs, const cw_data *data)
{
    if (data->host) {
        cwi_borrows_remove(runs, data);
    }
}
