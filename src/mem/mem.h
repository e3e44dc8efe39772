/* The memories: which copy of which region is where, and the commands that bring work what it
 * lacks. */
#ifndef CWI_MEM_MEM_H
#define CWI_MEM_MEM_H

#include "graph/body.h"
#include "mem/replica.h"
#include "mem/rows.h"

/* A smaller copy says little about the rate of a link. */
enum { CWI_LEAST_TIMED_BYTES = 1 << 20 };

/* A read or write of so little costs next to nothing beside its latency. */
enum { CWI_MOST_SMALL_BYTES = 4 << 10 };

/* Up to this many, small copies move exactly what is missing. More are merged, or made larger. */
enum { CWI_FEW_COPIES = 8 };

/* What passes from a file through a CPU goes faster if it stays within its cache. */
enum { CWI_CACHED_BYTES = 16 << 20 };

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
    bool refused;      /* since the last attempt to reserve */
    unsigned refusals; /* refused attempts for the part at hand */
    unsigned calm;     /* reservations since the budget last changed */

    double link_rates[2]; /* bytes a second, for owned and for borrowed data */
    cw_device_stats stats;
} cwi_memory;

/* The elements from `first` to before `past` of the packed array. */
typedef struct cwi_slice {
    const cw_data *data;
    size_t first, past;
} cwi_slice;

/* How work holds its boxes. As needed, it is packed if the spans of its task do not fit. */
typedef enum cwi_holding { CWI_AS_NEEDED, CWI_IN_SPANS, CWI_PACKED } cwi_holding;

/* Some of a task, on one lane. */
typedef struct cwi_work {
    const cwi_body *body;
    const cwi_task *task;
    cw_box items; /* of the range; for a copy or fill, of its box, counted from the origin */
    unsigned lane;
    cw_data *const *privates; /* for each access, the data that stands in for its own, or NULL */
    bool roomy;               /* all of the graph fits, so arrays are allocated whole */
    bool inspects;            /* it only looks at a kernel's inputs, on the host */
    const cwi_access *only;   /* the one access that it inspects, or NULL for all */
    const cwi_rows *rows;     /* that it reads between, if they are known */
    bool is_hopeful;          /* rows that are not known yet are taken to be short */
    bool keeps_to_cache;      /* it is a piece that leaves at most CWI_CACHED_BYTES of others */
    size_t margin;            /* rows to add to a slice, so that a halo does not make it grow */
    const cwi_slice *slices;  /* that are known to serve the work after it too */
    size_t slice_count;
    cwi_holding holding;
} cwi_work;

/* One allocation that some work needs. */
typedef struct cwi_need {
    cwi_data_state *state;
    const cwi_slot *image; /* or NULL for a pointer */
    bool on_host;
    size_t first;
    size_t past;
    cwi_replica *replica;

    /* Of packed work. */
    const cwi_layout *layout; /* or NULL, if it takes no less than the span */
    size_t most_cells;        /* 0 if only a span will do */
    size_t grain;
} cwi_need;

/* What some work touches through one access. */
typedef struct cwi_touch {
    uint32_t need; /* CWI_NONE if its argument touches nothing */
    uint32_t count;
    cw_box boxes[CWI_MAX_BOXES];
} cwi_touch;

/* The allocations that some work needs. Its arrays are kept from one work to the next. */
typedef struct cwi_needs {
    CWI_ARRAY(cwi_need) list;
    CWI_ARRAY(cwi_touch) touches; /* one for each access */
    CWI_ARRAY(cwi_layout) layouts;
} cwi_needs;

/* How soon a replica is needed again: larger is later. `dead` says that its contents never are. */
typedef double (*cwi_next_use_function)(void *user, const cwi_replica *replica, bool *dead);

typedef struct cwi_mem {
    cwi_stream *stream;
    unsigned device_count;
    cwi_memory memories[CWI_LANE_COUNT];
    cwi_next_use_function next_use;
    void *next_use_user;
    size_t largest_in_place; /* the largest host block that every in-place device can take */
    CWI_ARRAY(cwi_data_state *) states; /* by id; NULL where that is free */
    CWI_ARRAY(uint32_t) free_ids;
    cwi_list spent_blocks; /* freed, but a broken stream may still point to them */
    uint64_t last_replica;
    uint64_t searches;

    /* Scratch space, which carries nothing from one call to the next. */
    cwi_needs sizing;
    cwi_tagged_list found;
    CWI_ARRAY(cw_box) boxes; /* a stack */
} cwi_mem;

/* Opens the stream too, whose nodes get room for what the memories know of them. */
bool cwi_mem_init(cwi_mem *mem, cwi_stream *stream, cwi_backend *backend);
void cwi_mem_clear(cwi_mem *mem);

/* Does the book-keeping for a command that has retired. */
void cwi_mem_retired(cwi_mem *mem, cwi_node *node);

/* The data that an ALLOCATE was for, or NULL if that no longer wants it. */
const cw_data *cwi_allocated_for(const cwi_node *allocation);

/* Gives up all that a lost device holds. */
void cwi_mem_lose_device(cwi_mem *mem, unsigned device, const cwi_error *cause);

/* Makes a broken stream with no commands usable again, at the price of all contents. */
void cwi_mem_recover(cwi_mem *mem);

/* Forgets what refusals have taught about the budgets. */
void cwi_mem_restore_budgets(cwi_mem *mem);

/* The part at hand has gone, and what it was refused must not count against the next. */
static inline void cwi_mem_forget_refusals(cwi_mem *mem, unsigned lane)
{
    mem->memories[lane].refusals = 0;
    mem->memories[lane].refused = false;
}

void cwi_pool_empty(cwi_mem *mem, unsigned memory);

static inline const cw_device *cwi_mem_device(const cwi_mem *mem, unsigned device)
{
    return mem->memories[device].device;
}

/* The time that `bytes` of the data take to or from a device. */
double cwi_link_seconds(const cwi_mem *mem, unsigned device, const cw_data *data, size_t bytes);

/* ---- The contents of a data ---- */

/* Gives the data its id. False if there is no memory, which does not break the stream. */
bool cwi_mem_add_data(cwi_mem *mem, cw_data *data);
void cwi_mem_remove_data(cwi_mem *mem, const cw_data *data);

static inline cwi_data_state *cwi_state_of(const cwi_mem *mem, const cw_data *data)
{
    return mem->states.items[data->id];
}

/* Makes the user's array the only copy of borrowed data. */
void cwi_state_return(cwi_mem *mem, cwi_data_state *state);

/* Drops all replicas of owned data that nothing will read again. */
void cwi_state_discard(cwi_mem *mem, cwi_data_state *state);

/* The same, and it has never been written from now on. */
void cwi_state_forget(cwi_mem *mem, cwi_data_state *state);

/* The host's copy of owned data, if no command uses it and a read finds the box there, or else
 * NULL. With `writes`, the box is only there from now on. */
void *cwi_state_at_hand(cwi_mem *mem, cwi_data_state *state, const cw_box *box, bool writes);

/* The host's replica, made if need be; NULL if the stream is broken. */
cwi_replica *cwi_state_host(cwi_mem *mem, cwi_data_state *state);

/* The box has no contents from now on, for this cause. */
void cwi_state_lose(cwi_mem *mem, cwi_data_state *state, const cw_box *box, const cwi_error *cause);

/* Every element has this value from now on, which takes no command. */
void cwi_state_fill(cwi_mem *mem, cwi_data_state *state, const void *pattern);

/* What was never written in the box is zero from now on. */
void cwi_state_start_at_zero(cwi_mem *mem, cwi_data_state *state, const cw_box *box);

typedef enum cwi_gap { CWI_NO_GAP, CWI_NEVER_WRITTEN, CWI_LOST } cwi_gap;

/* Looks for elements without contents, lost ones first, and gives a box of them. */
cwi_gap cwi_state_find_gap(cwi_mem *mem, const cwi_data_state *state, const cw_box *box,
                           cw_box *gap);

/* Pushes on the stack the pieces of `box` where the map is set, or is not. Returns where they
 * start; the caller pops them. */
size_t cwi_mem_gather(cwi_mem *mem, const cwi_region_map *map, cw_box box, bool set);

/* ---- What work takes ---- */

bool cwi_works_in_place(const cw_device *device, const cw_data *data);

/* The start of a slice that holds this element. */
size_t cwi_slice_start(const cw_data *data, size_t element);

/* The boxes that the work touches through an access. */
size_t cwi_work_boxes(const cwi_work *work, const cwi_access *access, cw_box boxes[CWI_MAX_BOXES]);

/* Fills in all of a launch but its arguments. */
void cwi_describe_launch(const cwi_work *work, cwi_launch *launch);

/* Returns the least memory that the work takes on its device, and in `largest` its largest
 * allocation. Without that, SIZE_MAX if the device cannot make it. */
size_t cwi_work_bytes(cwi_mem *mem, const cwi_work *work, size_t *largest);

/* The smallest pieces of some work that are likely to take most. */
enum { CWI_SAMPLE_PIECES = 4 };
cwi_work cwi_work_sample(const cwi_work *work, size_t index);

/* Whether the work holds just its boxes, of the data that nothing keeps from it. */
bool cwi_work_packs(cwi_mem *mem, const cwi_work *work);

typedef enum cwi_packing_obstacle {
    CWI_PACKABLE,
    CWI_POINTER_ESCAPES, /* the kernel's source cannot be rewritten for it */
    CWI_IS_VIEW,
    CWI_IS_REDUCED,
    CWI_STRADDLES_ROWS /* what the pointer points to does */
} cwi_packing_obstacle;

/* For an access of a launch. */
cwi_packing_obstacle cwi_find_packing_obstacle(const cwi_work *work, const cwi_access *access);

/* Of work that packs: the arguments of its first piece, as far as they decide which variant of its
 * kernel it needs. The caller frees them. NULL if the stream is broken. */
cwi_launch_arg *cwi_packed_arguments(cwi_mem *mem, const cwi_work *work);

/* The bytes that the work takes on its device for the data of an access. */
size_t cwi_access_bytes(cwi_mem *mem, const cwi_work *work, const cwi_access *access);

/* ---- Planning ---- */

/* Who some commands are for, and what they add up to. */
typedef struct cwi_purpose {
    cwi_owner *owner;
    const cwi_body *body;
    const cwi_task *task; /* or NULL */
    bool evicts;
    bool
        owns_host; /* only commands read the host's copy, so it may be written over with the same */
    double link_seconds; /* the predicted time of the uploads and downloads among them */
} cwi_purpose;

typedef enum cwi_reservation {
    CWI_RESERVED,   /* plan it now */
    CWI_ALLOCATING, /* ask again when the memory is no longer allocating */
    CWI_REFUSED     /* the device does not give that much, even when empty */
} cwi_reservation;

/* Finds or makes room for all that the work needs, and says where in `needs`. A memory serves one
 * work at a time. */
cwi_reservation cwi_reserve(cwi_mem *mem, const cwi_work *work, cwi_purpose *purpose,
                            cwi_needs *needs);
void cwi_needs_clear(cwi_needs *needs);

/* Plans the transfers for work that has just been reserved, and returns its own command, to be
 * committed. NULL if the stream is broken, or else if the contents that *missing reads are gone. */
cwi_node *cwi_plan(cwi_mem *mem, const cwi_work *work, cwi_purpose *purpose, const cwi_needs *needs,
                   const cwi_access **missing);

/* Before that, brings the boxes that are set in a map to the replica that holds the slice. False if
 * the work has reserved none that does. */
bool cwi_fetch_early(cwi_mem *mem, cwi_purpose *purpose, const cwi_needs *needs,
                     const cwi_slice *slice, const cwi_region_map *boxes);

/* Gives up the device's replicas that end at or before an element, and saves them unless dead. */
void cwi_evict_before(cwi_mem *mem, cwi_purpose *purpose, cwi_data_state *state, unsigned device,
                      size_t element, bool is_dead);

/* Returns the command that adds a private copy to its data, to be committed; NULL as above. */
cwi_node *cwi_plan_combine(cwi_mem *mem, cwi_purpose *purpose, const cwi_access *access,
                           const cw_data *private_copy);

/* Brings to the host what it lacks of the box. False if some of that is nowhere. */
bool cwi_fetch_home(cwi_mem *mem, cwi_purpose *purpose, cwi_data_state *state, const cw_box *box);

/* The bytes that a device's link moves in the time that it takes to start a copy. */
size_t cwi_worthwhile_bytes(const cwi_mem *mem, unsigned device);

/* A program that reads a little of some data after one run will probably do so after the next. The
 * first remembers a read, and the second starts the download for a box that has just been written.
 */
void cwi_expect_read(cwi_data_state *state, const cw_box *box);
void cwi_fetch_expected(cwi_mem *mem, cwi_purpose *purpose, cwi_data_state *state,
                        const cw_box *written, bool is_first_part);

/* Brings all of borrowed data to the user's array. False if some of it is nowhere. */
bool cwi_plan_return(cwi_mem *mem, cwi_purpose *purpose, cwi_data_state *state);

#endif
