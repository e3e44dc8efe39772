/* Records a runtime's work to a trace file while it runs. */
#ifndef CWI_TRACE_RECORD_H
#define CWI_TRACE_RECORD_H

#include "base/error.h"

typedef struct cwi_trace cwi_trace;

/* The `device` of what happens on the host. */
#define CWI_TRACE_HOST (-1)

typedef enum cwi_trace_kind {
    CWI_TRACE_KERNEL, /* one launch: of a kernel, a part of one, or a library task */
    CWI_TRACE_HOST_TASK,
    CWI_TRACE_UPLOAD, /* these two are what bytes_in and bytes_out count */
    CWI_TRACE_DOWNLOAD,
    CWI_TRACE_COPY, /* within one memory */
    CWI_TRACE_FILL,
    CWI_TRACE_COMBINE, /* of a reduction's private copy */
    CWI_TRACE_ALLOCATE,
    CWI_TRACE_FREE,
    CWI_TRACE_BARRIER /* takes no time; only passes dependencies on */
} cwi_trace_kind;

/* A finished command. Times are seconds since the runtime was created. A command is recorded after
 * those in `after`, and does not start before they end; `after` may also name commands that were
 * never recorded, as they were skipped or came before the trace. */
typedef struct cwi_trace_command {
    uint64_t id;
    cwi_trace_kind kind;
    int device;
    /* On a device: 0 to 7 compute, 8 upload, 9 download, 10 outside the queues (allocations, and
     * staged copies, which may overlap each other). On the host: the worker. */
    unsigned queue;
    bool eviction;    /* it is a download that makes room */
    uint64_t run;     /* counts from 1; 0 for none */
    const char *task; /* the name of the task that it is, or that needed it; or NULL */
    size_t task_id;
    double submitted; /* when its run was */
    double issued;    /* when the device or worker was given it */
    double start;
    double end;
    const uint64_t *after;
    size_t after_count;
    const char *failure; /* or NULL */

    /* Launches */
    const char *kernel; /* NULL for a library task */
    const char *reason; /* why this device; a static string */
    double predicted_seconds;
    size_t part; /* from 0 */
    size_t part_count;

    /* The others */
    const char *data; /* or NULL */
    cw_box box;       /* of the data; for a launch, of its range */
    size_t bytes;
    size_t memory_bytes; /* ALLOCATE, FREE: the total allocated in that memory afterwards */
} cwi_trace_command;

/* Creates the file; NULL on failure. `devices` is read during the call. */
cwi_trace *cwi_trace_open(const char *path, const cw_device_info *const *devices, size_t count,
                          bool simulated, cwi_error *error);

/* Writes what is left, and frees the trace. No other call may be under way. */
cw_status cwi_trace_close(cwi_trace *trace, cwi_error *error);

/* The rest copy what they are given and leave the writing to the trace's own thread: they are
 * called with the core locked. Calls never overlap. */
void cwi_trace_add_command(cwi_trace *trace, const cwi_trace_command *command);

/* A copy of `data` with `bytes` of current contents was given up to make room. */
void cwi_trace_add_eviction(cwi_trace *trace, int device, const char *data, size_t bytes,
                            double time);

/* Work of the calling thread, such as category "build" or "file". */
void cwi_trace_add_span(cwi_trace *trace, const char *category, const char *name, double start,
                        double end);

#endif
