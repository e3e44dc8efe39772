/* What the files of the memories share. */
#ifndef CWI_MEM_INTERNAL_H
#define CWI_MEM_INTERNAL_H

#include "mem/mem.h"

/* The tail of an ALLOCATE, FREE, COPY, FILL or COMBINE. */
typedef struct cwi_target {
    cwi_block *block; /* that it allocates, frees or brings contents to */
    uint64_t replica; /* what the block held then */
    cw_box box;
} cwi_target;

static inline cwi_target *cwi_target_of(const cwi_node *node)
{
    return (void *)node->tail;
}

/* ---- hazard.c ---- */

/* Orders a command that is not committed yet against the others that touch the box. One that reads,
 * or `updates`, fails with those that were to bring the contents. */
void cwi_hazard_read(cwi_mem *mem, cwi_block *block, cwi_node *node, const cw_box *box);
void cwi_hazard_write(cwi_mem *mem, cwi_block *block, cwi_node *node, const cw_box *box,
                      bool updates);
void cwi_hazard_wait_all(cwi_mem *mem, cwi_block *block, cwi_node *node);

/* For a block that will hold other data: whatever comes next waits for all that came before. */
void cwi_hazard_blur(cwi_mem *mem, cwi_block *block);
bool cwi_block_is_idle(cwi_block *block);
void cwi_hazards_clear(cwi_hazards *hazards);

/* ---- pool.c ---- */

/* A block of the pool for `wanted`, at most `slack` bytes larger; NULL if there is none. */
cwi_block *cwi_pool_take(cwi_mem *mem, const cwi_buffer *wanted, size_t slack, bool only_idle);

/* A new block; NULL if the host has no memory for its record. */
cwi_block *cwi_block_create(cwi_mem *mem, const cwi_buffer *wanted, size_t budget);
void cwi_pool_give(cwi_mem *mem, cwi_block *block);
void cwi_block_free(cwi_mem *mem, cwi_block *block);
void cwi_block_destroy(cwi_block *block);

/* ---- residency.c ---- */

/* Of the need's data, with its span and its layout. */
cwi_replica *cwi_replica_create(cwi_mem *mem, const cwi_need *need, cwi_block *block);
void cwi_replica_drop(cwi_mem *mem, cwi_replica *replica);

/* The box has new contents, which only `writer` has; with NULL, nothing has. */
void cwi_state_write(cwi_mem *mem, cwi_data_state *state, cwi_replica *writer, const cw_box *box);
void cwi_state_blame(cwi_data_state *state, const cwi_error *cause);

/* Clears in `map` what the data has in places other than `except`. */
void cwi_state_subtract(cwi_mem *mem, const cwi_data_state *state, const cwi_replica *except,
                        cwi_region_map *map);

/* ---- fetch.c ---- */

/* Brings to the replica what it lacks of the box. False if some of that is nowhere. */
bool cwi_fetch(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *replica, const cw_box *box);

/* Before a box is overwritten. Many small ones in a filled array would each go home by itself,
 * unless the replica has what lies between them too. */
void cwi_fill_around(cwi_mem *mem, cwi_purpose *purpose, cwi_replica *replica, const cw_box *box);

/* Begins a COPY, FILL or COMBINE of a box of `to`. Give it its source, then commit it. */
cwi_node *cwi_transfer_create(cwi_mem *mem, cwi_purpose *purpose, cwi_command_kind kind,
                              cwi_replica *to, const cw_box *box, const cwi_replica *from);
void cwi_transfer_read(cwi_mem *mem, cwi_node *node, cwi_replica *from, const cw_box *box);
void cwi_record_purpose(const cwi_purpose *purpose, cwi_node *node);

/* ---- packed.c ---- */

/* Gives layouts to those of the work's needs that can have one, and would gain. */
void cwi_pack_needs(cwi_mem *mem, const cwi_work *work, cwi_needs *needs);

/* The cells of a packed replica that one of the needs touches. False if it does not serve that. */
bool cwi_select_cells(cwi_mem *mem, const cwi_needs *needs, const cwi_need *need,
                      const cwi_replica *replica, cwi_layout *selected);

/* ---- needs.c ---- */

/* Fills in the needs, but for their replicas. Returns as cwi_work_bytes does. */
size_t cwi_find_needs(cwi_mem *mem, const cwi_work *work, cwi_needs *needs, size_t *largest);
cwi_buffer cwi_need_buffer(const cwi_mem *mem, const cwi_need *need, unsigned lane);

/* ---- evict.c ---- */

/* Gives up the replica that is best done without. False if the work at hand needs them all. */
bool cwi_evict_one(cwi_mem *mem, unsigned device, cwi_purpose *purpose);

#endif
