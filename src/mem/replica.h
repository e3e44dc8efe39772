/* Where the contents of a data lie. The layers above may read these records, and never change them.
 *
 * They describe the state after the commands planned so far, not the state now. What keeps that
 * true is that every command waits for the hazards of the blocks that it touches. */
#ifndef CWI_MEM_REPLICA_H
#define CWI_MEM_REPLICA_H

#include "base/box_set.h"
#include "base/region_map.h"
#include "graph/object.h"
#include "stream/stream.h"

/* The commands that touch a block. Each box has its command's node as its pointer, and the serial
 * as its number. */
typedef struct cwi_hazards {
    cwi_box_set writers; /* disjoint: the last to write each */
    cwi_box_set readers; /* since then */
    cwi_tagged joined;   /* a barrier behind the many writers of a box, until the next write */
    CWI_ARRAY(cwi_ref) earlier; /* those from when it held other data */
} cwi_hazards;

/* An allocation. It holds a replica, or lies in the pool, or is being freed. */
typedef struct cwi_block {
    cwi_buffer buffer;
    struct cwi_replica *replica;
    bool pooled;
    bool present;  /* it counts towards its memory's total */
    cwi_link link; /* in the pool, or among those being freed */
    cwi_ref allocation;
    cwi_node *free_node; /* set aside, so that freeing cannot fail */
    cwi_hazards hazards;
} cwi_block;

/* A span of one data in one memory, or some boxes within it. The host's is always the whole array,
 * as an image is. */
typedef struct cwi_replica {
    struct cwi_data_state *state;
    cwi_block *block;
    uint64_t id;
    size_t first; /* elements of the packed array */
    size_t past;
    cwi_layout *layout;   /* if it is packed */
    cwi_region_map valid; /* 1 where it holds the current contents */
    uint64_t used_at;     /* which of its memory's reservations last needed it */
    bool dirty;           /* it probably holds the only copy of something */
    size_t small_fetches;
    size_t credit;     /* bytes that may be fetched before they are asked for */
    cwi_link sibling;  /* among the data's, most recently used last */
    cwi_link resident; /* among its memory's, likewise */
} cwi_replica;

typedef struct cwi_data_state {
    const cw_data *data;
    cwi_list replicas;
    cwi_replica *host;
    cwi_region_map constant; /* 1 where every element is `pattern`, with or without a replica */
    void *pattern;
    cwi_region_map written; /* 1 where it has had contents; if none are left, they are lost */
    cwi_error loss;         /* why, most recently */
    size_t touches;         /* by tasks, since it was last taken from the user's array */
    cw_box expected;        /* that the user is likely to read after the next run that writes it */
    unsigned unread;        /* the times that it was fetched for that since the last read */
    struct cwi_rows *rows;  /* a copy of it as the starts of rows, or NULL */
    uint64_t search; /* the last search for needs that met it as a pointer, and its need there */
    uint32_t need;
} cwi_data_state;

static inline unsigned cwi_replica_memory(const cwi_replica *replica)
{
    return replica->block->buffer.memory;
}

#endif
