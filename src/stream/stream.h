/* The commands that have been planned and are not finished, and the order among them.
 *
 * A node is issued once each of its predecessors has retired, or has been issued to a queue of the
 * same device. It retires once it has been reported and all of its predecessors have retired, so
 * waiting for a node is waiting for all that lies behind it. */
#ifndef CWI_STREAM_STREAM_H
#define CWI_STREAM_STREAM_H

#include "backend/backend.h"
#include "backend/queue.h"
#include "base/box.h"
#include "trace/record.h"

enum { CWI_LANE_COUNT = CWI_HOST + 1 };

/* A run, as its commands know it. */
typedef struct cwi_owner {
    uint64_t id;
    uint64_t item; /* of the trace */
    double submitted;
    size_t commands;                  /* that have not retired */
    const atomic_bool *leader_halted; /* for its commands */

    /* Devices' threads read this for every command, so it shares no cache line with the above. */
    char before[CWI_CACHE_LINE];
    atomic_bool halted;
    char after[CWI_CACHE_LINE];
} cwi_owner;

typedef struct cwi_node cwi_node;

/* Nodes are reused and never freed, so a reference may outlive its command. */
typedef struct cwi_ref {
    cwi_node *node;
    uint64_t serial;
} cwi_ref;

typedef struct cwi_follower {
    cwi_node *node;
    bool carries; /* it takes what the predecessor produces, and so fails with it */
    bool passed;  /* it no longer waits, as the device keeps the order */
} cwi_follower;

/* What only a trace needs to know. */
typedef struct cwi_node_trace {
    cwi_trace_command record;
    CWI_ARRAY(uint64_t) after;
    CWI_ARRAY(cwi_trace_use) uses;       /* their names last as long as the run */
    CWI_ARRAY(cwi_trace_member) members; /* likewise */
    CWI_ARRAY(char) data_name;
    double not_before;
} cwi_node_trace;

typedef enum cwi_node_state { CWI_WAITING, CWI_ISSUED, CWI_REPORTED, CWI_RETIRED } cwi_node_state;

struct cwi_node {
    cwi_command command;
    uint64_t serial;
    cwi_node_state state;
    uint32_t blockers;
    uint32_t unretired;
    uint8_t spread; /* over how many compute queues it may go */
    bool sent;      /* the backend was given it */
    bool spoiled;   /* something that it reads comes from a task that did not finish */
    bool traced;
    double ends_at;  /* as predicted; until it is issued, when its predecessors do */
    cwi_error cause; /* something that it reads never arrived, so it is not run */
    cwi_node *next;
    cwi_node *next_issued;

    cwi_owner *owner; /* or NULL */
    void *listener;   /* if set, the node is among those that cwi_stream_take_issued gives */

    /* These keep their memory while the node is spare. */
    CWI_ARRAY(cwi_follower) followers;
    CWI_ARRAY(cwi_launch_arg) args;
    CWI_ARRAY(char) pattern;
    cwi_node_trace *trace;

    uint64_t tail[]; /* room for whoever makes the node; the stream does not touch it */
};

typedef struct cwi_node_list {
    cwi_node *first;
    cwi_node *last;
} cwi_node_list;

typedef struct cwi_stream {
    cwi_backend *backend;
    double now;   /* on the backend's clock; set by whoever enters the core */
    double epoch; /* when the runtime was created */
    cwi_trace *trace;

    /* The host had no memory for the core's own records, so an order may be missing. Nothing more
     * is issued; once the devices are quiet, all that was planned fails. */
    bool broken;

    size_t tail_bytes;
    uint64_t last_serial;
    size_t live;        /* nodes that have been committed and not recycled */
    size_t outstanding; /* those that the backend has, or is about to get */
    cwi_node *spare;
    cwi_node_list work;
    cwi_node_list stalled;
    cwi_node_list issued;  /* those with a listener */
    cwi_node_list retired; /* to be taken, and recycled */
    struct cwi_queues *queues;
    cwi_command_queue outboxes[CWI_LANE_COUNT];
    cwi_device_set filled_outboxes;
} cwi_stream;

bool cwi_stream_init(cwi_stream *stream, cwi_backend *backend, size_t tail_bytes);
void cwi_stream_clear(cwi_stream *stream);

/* Remembers a failed allocation, and returns `allocated`. */
static inline bool cwi_stream_got(cwi_stream *stream, bool allocated)
{
    stream->broken |= !allocated;
    return allocated;
}

/* A node that is not part of the stream yet, or NULL. Start it, or recycle it. */
cwi_node *cwi_node_reserve(cwi_stream *stream);

/* Begins a command. `queue` is 0 for any compute queue. Add its predecessors, then commit it. */
void cwi_node_start(cwi_stream *stream, cwi_node *node, cwi_command_kind kind, unsigned lane,
                    unsigned queue, cwi_owner *owner);
cwi_node *cwi_node_create(cwi_stream *stream, cwi_command_kind kind, unsigned lane, unsigned queue,
                          cwi_owner *owner);
void cwi_node_depend(cwi_stream *stream, cwi_node *node, cwi_ref before, bool carries);
void cwi_node_commit(cwi_stream *stream, cwi_node *node);
void cwi_node_recycle(cwi_stream *stream, cwi_node *node);

/* cwi_node_depend, for an order that a trace does not show. */
void cwi_node_follow(cwi_stream *stream, cwi_node *node, cwi_ref before, bool carries);

static inline cwi_ref cwi_node_ref(cwi_node *node)
{
    return (cwi_ref){node, node->serial};
}

static inline bool cwi_ref_is_live(cwi_ref ref)
{
    return ref.node && ref.node->serial == ref.serial && ref.node->state != CWI_RETIRED;
}

/* Takes the backend's finished commands. */
void cwi_stream_report(cwi_stream *stream, cwi_command *commands);

/* Fails the stalled nodes of a broken stream, if the devices are quiet. */
void cwi_stream_drain(cwi_stream *stream);

/* Hands the issued commands to the backend; those of the host's lane to `host`, if that is given.
 */
void cwi_stream_flush(cwi_stream *stream, cwi_command **host);
void cwi_stream_flush_devices(cwi_stream *stream);

/* These return NULL when there is none. Take all the issued nodes before any that has retired. */
cwi_node *cwi_stream_take_issued(cwi_stream *stream);
cwi_node *cwi_stream_take_retired(cwi_stream *stream);

/* The trace's record of a node; NULL if it is not traced. */
static inline cwi_trace_command *cwi_record_of(cwi_node *node)
{
    return node->traced ? &node->trace->record : NULL;
}

void cwi_record_data(cwi_stream *stream, cwi_node *node, const char *name);

/* Adds a node that has retired to the trace. */
void cwi_record_finish(const cwi_stream *stream, cwi_node *node);

#endif
