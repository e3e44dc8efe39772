/* What the files of the command stream share. */
#ifndef CWI_STREAM_INTERNAL_H
#define CWI_STREAM_INTERNAL_H

#include "stream/stream.h"

/* The state of one device's queues. */
typedef struct cwi_queues {
    uint64_t issued[CWI_QUEUE_COUNT];
    uint64_t reported[CWI_QUEUE_COUNT];
    uint64_t seen[CWI_QUEUE_COUNT][CWI_QUEUE_COUNT]; /* how far each has waited for the others */
    double free_at[CWI_QUEUE_COUNT];                 /* as predicted */
} cwi_queues;

/* Gives a command its queue and its place there, and drops the waits that are implied. */
void cwi_queues_assign(cwi_queues *queues, const cw_device *device, cwi_node *node, double now);

void cwi_record_begin(cwi_stream *stream, cwi_node *node);
void cwi_record_settle_times(const cwi_stream *stream, cwi_node *node);

#endif
