/* A graph while it is being built: validation and dependency inference, on the user's thread. */
#ifndef CWI_GRAPH_GRAPH_H
#define CWI_GRAPH_GRAPH_H

#include "base/box_set.h"
#include "base/region_map.h"
#include "graph/body.h"
#include "graph/code.h"

/* One of the tasks that read a box since it was last written. Lists share their tails. */
typedef struct cwi_reader {
    uint32_t task;
    uint32_t next;   /* index + 1, or 0 */
    uint32_t join;   /* that follows it and the readers up to `beyond`, or 0 */
    uint32_t beyond; /* as `next` */
} cwi_reader;

/* What the next task that touches one data has to wait for. */
typedef struct cwi_frontier {
    cwi_box_set writers; /* disjoint; each with the access that wrote it last */
    cwi_box_set readers; /* since then; each with the head of a list */
    cwi_box_set joins;   /* each with a join that follows all the writers of its box */
    cwi_region_map seen; /* 1 where it has been written, or noted as an input */
} cwi_frontier;

typedef struct cwi_stale_task {
    uint32_t task;
    uint64_t digest; /* of the derivation that its accesses are from */
} cwi_stale_task;

struct cw_graph {
    cwi_object object; /* its error is the first mistake */
    const cw_device *devices;
    unsigned device_count;
    cwi_body *body;
    bool sealed;
    bool has_backward_edges;
    bool checks;   /* a declaration that is too narrow is a mistake */
    bool is_trial; /* it only checks a task on views: bare arguments stay whole, and nothing is
                      split */
    const cwi_log *log;
    CWI_ARRAY(cwi_stale_task) stale;
    struct cwi_explanation *explanation; /* the last one */

    /* What fusion keeps of it holds while these stay the same. */
    struct cwi_fusing *fusing;
    uint64_t edits; /* of any kind */
    uint64_t shape; /* those of tasks, edges, and values that decide regions */

    CWI_ARRAY(cwi_frontier) frontiers; /* for each use */
    CWI_ARRAY(cwi_reader) readers;
    uint32_t *use_table; /* a hash table from data to use + 1 */
    size_t use_table_size;

    /* Scratch space. */
    cwi_tagged_list found;
    CWI_ARRAY(uint64_t) key;
    CWI_ARRAY(cwi_given_argument) given;
    CWI_ARRAY(cwi_access) replaced;

    cwi_error last_failure;
    cw_task error_task;
};

/* Frees what the graph holds, but not the graph. */
void cwi_graph_clear(cw_graph *graph);

enum { CWI_MOST_ARGUMENTS = 4096 };

/* Whether a data argument declares nothing. */
bool cwi_is_bare(const cw_arg *arg);

/* Takes a view for its own storage. `windows` is NULL, or has an entry for each argument. */
cw_task cwi_graph_add(cw_graph *graph, cwi_task_kind kind, const cw_task_params *params,
                      const cwi_window *windows);

/* Adds the task that brings a box to the host, or claims it there, for a map. */
cw_task cwi_graph_add_map(cw_graph *graph, cw_data *data, cw_box box, cw_mode mode);

/* Adds the copy between a box and the packed memory of a read, or of a write to one of some
 * devices. */
cw_task cwi_graph_add_access_copy(cw_graph *graph, cw_data *data, cw_box box, cw_data *packed,
                                  cwi_device_set writes_to);

/* Brings the regions up to date with the values. A launch that they do not allow is only the
 * graph's last failure, as other values may follow. */
cw_status cwi_graph_refresh(cw_graph *graph);

/* All of a task's plan but what is said of fusion. It is valid until the next call. NULL if the
 * graph holds a mistake, has no such task, or there is no memory. */
cw_task_plan *cwi_graph_explain(cw_graph *graph, cw_task task);

/* Refreshes, and makes the body ready to run, or finds a cycle. */
cw_status cwi_graph_seal(cw_graph *graph);

/* Turns a list of handles into a set, all devices for no list. False if one is not among `devices`.
 */
bool cwi_device_choice(const cw_device *devices, unsigned count, cw_devices choice,
                       cwi_device_set *set);

#endif
