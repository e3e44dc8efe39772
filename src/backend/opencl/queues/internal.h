/* The commands that a device's thread holds, on their way to the driver and back.
 *
 * On its queue a command is admitted (it gets a place in the ring), issued (the driver has it),
 * seen (the driver says that it is complete) and retired (it is ready to be reported). */
#ifndef CWI_BACKEND_OPENCL_QUEUES_INTERNAL_H
#define CWI_BACKEND_OPENCL_QUEUES_INTERNAL_H

#include "backend/opencl/devices/enqueue.h"
#include "backend/opencl/launches/overlap.h"
#include "backend/opencl/queues/clock.h"
#include "backend/opencl/transfers/bounce.h"
#include "backend/opencl/transfers/stage.h"
#include "backend/queue.h"

enum {
    CWI_CL_QUEUE_DEPTH = 1024,
    CWI_CL_ALLOCATION_QUEUE = CWI_NO_QUEUE, /* a queue of our own, for touching new memory */
    CWI_CL_QUEUE_COUNT
};

/* A command on its queue. */
typedef struct cwi_cl_queued {
    cwi_command *command;
    cwi_cl_events events;  /* most commands have none */
    cwi_interval observed; /* about when it ran, by the host's clock */
    double issued_at;      /* if it is timed */
    char *bounce;
    uint64_t bounce_end;
    bool wanted; /* another queue will wait for it */
    bool prompt; /* it has an event, and its completion is worth waking up for */
    bool watched;
} cwi_cl_queued;

typedef struct cwi_cl_queue {
    cl_command_queue queue;
    uint64_t admitted, issued, seen, retired; /* sequence numbers */
    bool unflushed;
    bool unprofiled;
    unsigned unprompted;       /* commands issued since the last prompt one */
    double unprompted_seconds; /* their predicted time */
    double progress_at;        /* about when the oldest unseen command started */
    double last_end;
    cwi_cl_bounce bounce;
    cwi_cl_queued ring[CWI_CL_QUEUE_DEPTH];
} cwi_cl_queue;

typedef struct cwi_cl_pipeline {
    cwi_cl_device *device;
    cwi_command_queue waiting;  /* for room on its queue */
    cwi_command_queue admitted; /* and not yet issued */
    cwi_command_queue deferred; /* admitted, and behind a launch whose variant is being built */
    unsigned stalled;           /* the queues of those */
    cwi_command_queue finished; /* and not yet reported */
    unsigned busy;              /* the queues that hold issued commands */
    cwi_cl_clock clock;
    cwi_cl_queue queues[CWI_CL_QUEUE_COUNT];
    cwi_cl_overlap overlap;
    cwi_cl_stager *stager;

    double issued_at; /* the end of the last batch */
} cwi_cl_pipeline;

static inline cwi_cl_queued *cwi_cl_queued_at(cwi_cl_queue *queue, uint64_t sequence)
{
    return &queue->ring[sequence % CWI_CL_QUEUE_DEPTH];
}

/* The first queue of a mask that is not empty. */
static inline unsigned cwi_cl_lowest_queue(unsigned mask)
{
    return (unsigned)__builtin_ctz(mask);
}

/* These run on the device's thread, inside the driver's brackets. */

/* issue.c: gives the driver a batch of commands. Returns whether more could go at once. */
bool cwi_cl_issue(cwi_cl_pipeline *pipeline);

/* retire.c: moves what has completed to `finished`. */
void cwi_cl_retire(cwi_cl_pipeline *pipeline);

/* retire.c: moves all commands of a lost device to `finished`, once that is safe. */
void cwi_cl_abandon(cwi_cl_pipeline *pipeline);

/* wait.c: passes the time until there may be something to do; outside the brackets. */
void cwi_cl_wait(cwi_cl_pipeline *pipeline);

#endif
