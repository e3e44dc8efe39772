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

/* Why a launch has all of its task's work-items. */
typedef enum cwi_unsplit {
    CWI_UNSPLIT_UNKNOWN,
    CWI_UNSPLIT_ONE_DEVICE, /* the runtime has no other */
    CWI_UNSPLIT_PINNED,     /* the task may run on no other, or fits none */
    CWI_UNSPLIT_OFF,
    CWI_UNSPLIT_POLICY,
    CWI_UNSPLIT_LIBRARY,
    CWI_UNSPLIT_KERNEL, /* its parts could not be given the ids of the whole */
    CWI_UNSPLIT_FLOAT_SUM,
    CWI_UNSPLIT_REGION,  /* a written region does not follow the launch */
    CWI_UNSPLIT_OVERLAP, /* one part would touch what another writes */
    CWI_UNSPLIT_REDUCTION,
    CWI_UNSPLIT_NARROW, /* there are too few work-groups */
    CWI_UNSPLIT_SHORT,
    CWI_UNSPLIT_OTHER_WORK,
    CWI_UNSPLIT_NO_GAIN,
    CWI_UNSPLIT_TILED,
    CWI_UNSPLIT_COUNT
} cwi_unsplit;

/* Why a launch is not fused with the one before it; or if there is none, with the one after it. */
typedef enum cwi_unfused {
    CWI_UNFUSED_UNKNOWN,
    CWI_FUSED,
    CWI_UNFUSED_OFF,
    CWI_UNFUSED_ALONE,    /* the task beside it is no launch */
    CWI_UNFUSED_UNREAD,   /* the source of one of them */
    CWI_UNFUSED_KERNEL,   /* one of them prints, takes an image, or the like */
    CWI_UNFUSED_RANGE,    /* or the offset differs */
    CWI_UNFUSED_LOCAL,    /* they need different work-group sizes */
    CWI_UNFUSED_SETTINGS, /* devices, priority or `split` */
    CWI_UNFUSED_EDGE,
    CWI_UNFUSED_BARRIER, /* the earlier one has barriers or local memory */
    CWI_UNFUSED_RECORD,  /* the later one has, and an earlier one takes a struct */
    CWI_UNFUSED_OPTIONS, /* of their programs */
    CWI_UNFUSED_SHARED,  /* a work-item may touch what another writes */
    CWI_UNFUSED_SPLIT,   /* would be lost */
    CWI_UNFUSED_BESIDE,  /* they can run side by side */
    CWI_UNFUSED_FULL,
    CWI_UNFUSED_IDS, /* both compute floats from ids */

    /* They could be fused. */
    CWI_UNFUSED_UNPAID, /* they have not yet cost as much as a build */
    CWI_UNFUSED_BUILDING,
    CWI_UNFUSED_FAILED,
    CWI_UNFUSED_SLOWER,
    CWI_UNFUSED_UNFIT,    /* the fused tasks of the graph do not fit the devices' memory */
    CWI_UNFUSED_TOO_MANY, /* the runtime builds no more */
    CWI_UNFUSED_COUNT
} cwi_unfused;

/* One of the tasks of a fused launch. Their numbers follow each other from its `task_id`. */
typedef struct cwi_trace_member {
    const char *task;
    const char *kernel;
} cwi_trace_member;

/* One data of a task. */
typedef struct cwi_trace_use {
    const char *data;
    bool reads;
    bool writes;
} cwi_trace_use;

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
    uint64_t item;    /* what cwi_trace_item gave when its run was submitted */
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
    cwi_unsplit unsplit;
    cwi_unfused unfused;
    const cwi_trace_member *members; /* if it is fused; the trace then names it after them */
    size_t member_count;
    double build_start; /* while a variant of its kernel was built for it; both 0 if none was */
    double build_end;

    /* Launches and host tasks */
    const cwi_trace_use *uses;
    size_t use_count;
    size_t touched_bytes;

    /* The others */
    const char *data; /* or NULL; for a launch, the one that `unsplit` is about */
    cw_box box;       /* of the data; for a launch, of its range */
    size_t bytes;
    size_t memory_bytes; /* ALLOCATE, FREE: the total allocated in that memory afterwards */
} cwi_trace_command;

typedef enum cwi_mark_kind {
    CWI_MARK_SPAN,     /* work of the calling thread */
    CWI_MARK_EVICTION, /* a copy of the data `text`, with `bytes` of current contents, was given up
                        */
    CWI_MARK_ITEM_BEGIN,
    CWI_MARK_ITEM_END,
    CWI_MARK_FAILURE /* of a run, or of the whole; a cancellation too */
} cwi_mark_kind;

/* Whatever is not a command. Only a span has a start. */
typedef struct cwi_trace_mark {
    cwi_mark_kind kind;
    const char *category; /* of a span, such as "build" or "file"; or NULL */
    const char *text;     /* a name or a message, or NULL */
    double start;
    double end;
    cw_status status;
    uint64_t run;  /* that failed, or 0 */
    uint64_t item; /* of that run; for the other kinds the trace sets it */
    int device;    /* that evicted `bytes` */
    size_t bytes;
} cwi_trace_mark;

/* Creates the file; NULL on failure. `devices` is read during the call. */
cwi_trace *cwi_trace_open(const char *path, const cw_device_info *const *devices, size_t count,
                          bool simulated, cwi_error *error);

/* Writes what is left, and frees the trace. No other call may be under way. */
cw_status cwi_trace_close(cwi_trace *trace, cwi_error *error);

/* The rest copy what they are given and leave the writing to the trace's own thread: they are
 * called with the core locked. Calls never overlap. */
void cwi_trace_add_command(cwi_trace *trace, const cwi_trace_command *command);
void cwi_trace_add_mark(cwi_trace *trace, cwi_trace_mark mark);

/* The number of the calling thread's item, from 1; or 0. */
uint64_t cwi_trace_item(const cwi_trace *trace);

#endif
