/* Which copy of which region is where, and the commands that bring a task what it lacks.
 *
 * All of this describes the state after the commands planned so far, not the state now. What keeps
 * that true is that every command waits for the hazards of the blocks that it touches. */
#ifndef CWI_MEM_MEM_H
#define CWI_MEM_MEM_H

#include "base/region_map.h"
#include "graph/body.h"
#include "mem/stream.h"

/* A smaller copy says little about the rate of a link. */
enum { CWI_LEAST_TIMED_BYTES = 1 << 20 };

/* A command that reads or writes a box of a block. */
typedef struct cwi_hazard {
    cwi_ref ref;
    cw_box box;         /* of rank 0 if the block held other data then */
    size_t overwritten; /* the elements of it that later commands wrote, counted for a trace */
} cwi_hazard;

typedef CWI_ARRAY(cwi_hazard) cwi_hazards;

/* An allocation. It holds a replica, or lies in the pool, or is being freed. */
typedef struct cwi_block {
    cwi_buffer buffer;
    struct cwi_replica *replica;
    bool pooled;
    bool present;  /* it counts towards its memory's total */
    cwi_link link; /* in the pool, or among those being freed */
    cwi_ref allocation;
    cwi_node *free_node; /* set aside, so that freeing cannot fail */
    cwi_hazards writers;
    cwi_hazards readers;
} cwi_block;

/* A span of one data in one memory. The host's is always the whole array, as an image is. */
typedef struct cwi_replica {
    struct cwi_data_state *state;
    cwi_block *block;
    uint64_t id;
    size_t first; /* elements of the packed array */
    size_t past;
    cwi_region_map valid; /* 1 where it holds the current contents */
    uint64_t used_at;     /* which of its memory's reservations last needed it */
    bool dirty;           /* it probably holds the only copy of something */
    cwi_link sibling;     /* among the data's, most recently used last */
    cwi_link resident;    /* among its memory's, likewise */
} cwi_replica;

typedef struct cwi_data_state {
    const cw_data *data;
    cwi_link link;
    cwi_list replicas;
    cwi_replica *host;
    cwi_region_map constant; /* 1 where every element is `pattern`, with or without a replica */
    void *pattern;
    cwi_region_map written; /* 1 where it has had contents; if none are left, they are lost */
    cwi_error loss;         /* why, most recently */
    size_t touches;         /* by tasks, since it was last taken from the user's array */
    uint64_t survey;        /* the last survey that met it as a pointer, and its need there */
    uint32_t need;

    /* The scheduler's. */
    cwi_list claims;
    size_t writer_claims;
    uint64_t stuck_writer;
    uint64_t stuck_reader;
    struct cwi_partition *partition;
    cwi_link borrow;
} cwi_data_state;

/* The memory of one device, or the host's. */
typedef struct cwi_memory {
    const cw_device *device; /* NULL for the host */
    size_t budget;           /* below the device's own after a refusal */
    size_t resident_bytes;
    size_t pooled_bytes;
    size_t freeing_bytes;
    size_t present_bytes; /* what really is allocated at this moment */
    size_t most_resident_bytes;
    size_t pooled_count;
    cwi_list residents;
    cwi_list pool;
    cwi_list freeing;

    uint64_t reservations;
    size_t allocating;
    bool refused;     /* since the last attempt to reserve */
    unsigned strikes; /* refused attempts for the part at hand */
    unsigned calm;    /* reservations since the budget last changed */

    double link_rates[2]; /* bytes a second, for owned and for borrowed data */
    cw_device_stats stats;
} cwi_memory;

/* Some of a task, on one lane. */
typedef struct cwi_work {
    const cwi_body *body;
    const cwi_task *task;
    cw_box items; /* of the range; for a copy or fill, of its box, counted from the origin */
    unsigned lane;
    cwi_owner *owner;
    cw_data *const *privates; /* for each access, the data that stands in for its own, or NULL */
    bool roomy;               /* all of the graph fits, so arrays are allocated whole */
    bool inspects;            /* it only looks at a kernel's inputs, on the host */
    size_t margin;            /* rows to add to a slice, so that a halo does not make it grow */
} cwi_work;

/* One allocation that some work needs. */
typedef struct cwi_need {
    cwi_data_state *state;
    const cwi_slot *image; /* or NULL for a pointer */
    bool on_host;
    size_t first;
    size_t past;
    cwi_replica *replica;
} cwi_need;

/* What some work touches through one access. */
typedef struct cwi_touch {
    uint32_t need; /* CWI_NONE if its argument touches nothing */
    uint32_t count;
    cw_box boxes[CWI_MAX_BOXES];
} cwi_touch;

/* How soon a replica is needed again: larger is later. `dead` says that its contents never are. */
typedef double (*cwi_oracle)(const cwi_replica *replica, bool *dead);

typedef struct cwi_mem {
    cwi_stream stream;
    cwi_memory memories[CWI_LANE_COUNT];
    cwi_oracle next_use;
    size_t largest_in_place; /* the largest host block that every in-place device can take */
    cwi_list states;
    cwi_list graves; /* blocks that a broken stream may still point to */
    uint64_t last_replica;
    uint64_t surveys;
    double link_seconds; /* adds up the predicted times of the uploads and downloads planned */

    CWI_ARRAY(cwi_need) needs; /* these two are from the last survey */
    CWI_ARRAY(cwi_touch) touches;
    CWI_ARRAY(cw_box) boxes; /* a stack */
} cwi_mem;

/* ---- mem.c ---- */

bool cwi_mem_init(cwi_mem *mem, cwi_backend *backend, cwi_oracle next_use);
void cwi_mem_clear(cwi_mem *mem);

/* Does the book-keeping for a command that has retired. */
void cwi_mem_retired(cwi_mem *mem, cwi_node *node);

/* Gives up all that a lost device holds. */
void cwi_mem_lose_device(cwi_mem *mem, unsigned device, const cwi_error *cause);

/* Makes a broken stream with no commands usable again, at the price of all contents. */
void cwi_mem_recover(cwi_mem *mem);

/* ---- hazard.c ---- */

/* Orders a command that is not committed yet against the others that touch the box. */
void cwi_hazard_read(cwi_mem *mem, cwi_block *block, cwi_node *node, const cw_box *box);
void cwi_hazard_write(cwi_mem *mem, cwi_block *block, cwi_node *node, const cw_box *box);
void cwi_hazard_wait_all(cwi_mem *mem, cwi_block *block, cwi_node *node);

/* For a block that will hold other data: whatever comes next waits for all that came before. */
void cwi_hazard_blur(cwi_block *block);
bool cwi_block_is_idle(const cwi_block *block);

/* ---- pool.c ---- */

/* A block of the pool for `wanted`, at most `slack` bytes larger; NULL if there is none. */
cwi_block *cwi_pool_take(cwi_mem *mem, const cwi_buffer *wanted, size_t slack, bool only_idle);

/* A new block; NULL if the host has no memory for its record. */
cwi_block *cwi_block_create(cwi_mem *mem, const cwi_buffer *wanted, size_t budget);
void cwi_pool_give(cwi_mem *mem, cwi_block *block);
void cwi_block_free(cwi_mem *mem, cwi_block *block);
void cwi_block_destroy(cwi_block *block);
void cwi_pool_empty(cwi_mem *mem, unsigned memory);

/* ---- residency.c ---- */

/* NULL if there is no memory, which does not break the stream. */
cwi_data_state *cwi_state_create(cwi_mem *mem, const cw_data *data);
void cwi_state_destroy(cwi_mem *mem, cwi_data_state *state);

/* Makes the user's array the only copy of borrowed data. */
void cwi_state_return(cwi_mem *mem, cwi_data_state *state);

cwi_replica *cwi_replica_create(cwi_mem *mem, cwi_data_state *state, cwi_block *block, size_t first,
                                size_t past);
void cwi_replica_drop(cwi_mem *mem, cwi_replica *replica);

/* The host's replica, made if need be; NULL if the stream is broken. */
cwi_replica *cwi_state_host(cwi_mem *mem, cwi_data_state *state);

/* The box has new contents, which only `holder` has; with NULL, nothing has. */
void cwi_state_write(cwi_mem *mem, cwi_data_state *state, cwi_replica *holder, const cw_box *box);
void cwi_state_blame(cwi_data_state *state, const cwi_error *cause);

/* Every element has this value from now on, which takes no command. */
void cwi_state_fill(cwi_mem *mem, cwi_data_state *state, const void *pattern);

/* What was never written in the box is zero from now on. */
void cwi_state_start_at_zero(cwi_mem *mem, cwi_data_state *state, const cw_box *box);

typedef enum cwi_gap { CWI_NO_GAP, CWI_NEVER_WRITTEN, CWI_LOST } cwi_gap;

/* Looks for elements without contents, lost ones first, and gives a box of them. */
cwi_gap cwi_state_find_gap(cwi_mem *mem, const cwi_data_state *state, const cw_box *box,
                           cw_box *gap);

/* Clears in `map` what the data has in places other than `except`. */
void cwi_state_subtract(cwi_mem *mem, const cwi_data_state *state, const cwi_replica *except,
                        cwi_region_map *map);

/* Pushes on the stack the pieces of `box` where the map is set, or is not. Returns where they
 * start; the caller pops them. */
size_t cwi_mem_gather(cwi_mem *mem, const cwi_region_map *map, cw_box box, bool set);

static inline unsigned cwi_replica_memory(const cwi_replica *replica)
{
    return replica->block->buffer.memory;
}

/* ---- fetch.c ---- */

/* Who the commands of a fetch are for. */
typedef struct cwi_purpose {
    cwi_owner *owner;
    const cwi_body *body;
    const cwi_task *task; /* or NULL */
    bool evicts;
} cwi_purpose;

/* Brings to the replica what it lacks of the box. False if some of that is nowhere. */
bool cwi_fetch(cwi_mem *mem, const cwi_purpose *purpose, cwi_replica *replica, const cw_box *box);

/* The same for the host's replica. */
bool cwi_fetch_home(cwi_mem *mem, const cwi_purpose *purpose, cwi_data_state *state,
                    const cw_box *box);

/* Begins a COPY, FILL or COMBINE of a box of `to`. Give it its source, then commit it. */
cwi_node *cwi_transfer_create(cwi_mem *mem, const cwi_purpose *purpose, cwi_command_kind kind,
                              cwi_replica *to, const cw_box *box, const cwi_replica *from);
void cwi_transfer_read(cwi_mem *mem, cwi_node *node, cwi_replica *from, const cw_box *box);
void cwi_purpose_note(const cwi_purpose *purpose, cwi_node *node);

/* The time that `bytes` of the data take to or from a device. */
double cwi_link_seconds(const cwi_mem *mem, unsigned device, const cw_data *data, size_t bytes);

/* ---- survey.c ---- */

bool cwi_works_in_place(const cw_device *device, const cw_data *data);

/* The boxes that the work touches through an access. */
size_t cwi_work_boxes(const cwi_work *work, const cwi_access *access, cw_box boxes[CWI_MAX_BOXES]);

/* Fills in mem->needs and mem->touches. Returns the least memory that the work takes on its device,
 * and in `largest` its largest allocation. Without that, SIZE_MAX if the device cannot make it. */
size_t cwi_survey(cwi_mem *mem, const cwi_work *work, size_t *largest);
cwi_buffer cwi_need_buffer(const cwi_mem *mem, const cwi_need *need, unsigned lane);

/* The start of a slice that holds this element. */
size_t cwi_slice_start(const cw_data *data, size_t element);

/* ---- reserve.c, evict.c ---- */

typedef enum cwi_reservation {
    CWI_RESERVED,   /* plan it now */
    CWI_ALLOCATING, /* ask again when the memory is no longer allocating */
    CWI_REFUSED     /* the device does not give that much, even when empty */
} cwi_reservation;

/* Finds or makes room for all that the work needs. A memory serves one work at a time. */
cwi_reservation cwi_reserve(cwi_mem *mem, const cwi_work *work);

/* Gives up the replica that is best done without. False if the work at hand needs them all. */
bool cwi_evict_one(cwi_mem *mem, const cwi_work *work);

/* ---- plan.c ---- */

/* Plans the transfers for work that has just been reserved, and returns its own command, to be
 * committed. NULL if the stream is broken, or else if the contents that *missing reads are gone. */
cwi_node *cwi_plan(cwi_mem *mem, const cwi_work *work, const cwi_access **missing);

/* Returns the command that adds a private copy to its data, to be committed; NULL as above. */
cwi_node *cwi_plan_combine(cwi_mem *mem, const cwi_purpose *purpose, const cwi_access *access,
                           const cw_data *private_copy);

/* Brings all of borrowed data to the user's array. False if some of it is nowhere. */
bool cwi_plan_return(cwi_mem *mem, const cwi_purpose *purpose, cwi_data_state *state);

#endif
