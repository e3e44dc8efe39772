/* A graph while it is being built: validation and dependency inference, on the user's thread. */
#ifndef CWI_GRAPH_GRAPH_H
#define CWI_GRAPH_GRAPH_H

#include "base/region_map.h"
#include "graph/body.h"

/* One of the tasks that read a box since it was last written. Lists share their tails. */
typedef struct cwi_reader {
    uint32_t task;
    uint32_t next;    /* index + 1, or 0 */
    uint32_t visitor; /* the last writer that walked past here, + 1 */
} cwi_reader;

struct cw_graph {
    cwi_object object; /* its error is the first mistake */
    const cw_device *devices;
    unsigned device_count;
    cwi_body *body;
    bool sealed;
    bool has_backward_edges;

    CWI_ARRAY(cwi_region_map) frontiers; /* for each use: the last writer and readers of each box */
    CWI_ARRAY(cwi_reader) readers;
    uint32_t *use_table; /* a hash table from data to use + 1 */
    size_t use_table_size;

    cwi_error last_failure;
    cw_task error_task;
};

/* Frees what the graph holds, but not the graph. */
void cwi_graph_clear(cw_graph *graph);

enum { CWI_MOST_ARGUMENTS = 4096 };

/* Takes a view for its own storage. `windows` is NULL, or has an entry for each argument. */
cw_task cwi_graph_add(cw_graph *graph, cwi_task_kind kind, const cw_task_params *params,
                      const cwi_window *windows);

/* Adds the task that brings a box to the host, or claims it there, for a map. */
cw_task cwi_graph_add_map(cw_graph *graph, cw_data *data, cw_box box, cw_mode mode);

/* Makes the body ready to run, or finds a cycle. */
cw_status cwi_graph_seal(cw_graph *graph);

/* Turns a list of handles into a set, all devices for no list. False if one is not among `devices`.
 */
bool cwi_device_choice(const cw_device *devices, unsigned count, cw_devices choice,
                       cwi_device_set *set);

#endif
