/* Where a launch may be cut, and how little memory its pieces can get by with. */
#ifndef CWI_SCHED_PARTS_CUT_H
#define CWI_SCHED_PARTS_CUT_H

#include "mem/mem.h"

/* The work-items that must stay together along an axis. */
size_t cwi_cut_unit(const cwi_task *task, unsigned axis);

/* A multiple of the unit that makes for good work-groups in `parts` parts of `extent`. */
size_t cwi_cut_granule(const cwi_task *task, unsigned axis, size_t extent, size_t parts);

/* The best axis for cutting `items` into that many parts. False if they cannot be cut. */
bool cwi_cut_axis(const cwi_body *body, const cwi_task *task, const cw_box *items, size_t parts,
                  unsigned *axis);

/* Of the parts that the user asked for: how many there are, and each one's work-items. */
size_t cwi_forced_count(const cwi_body *body, const cwi_task *task);
cw_box cwi_forced_items(const cwi_body *body, const cwi_task *task, size_t index);

/* The memory of the largest of the pieces that the work can be cut into at most. */
size_t cwi_least_bytes(cwi_mem *mem, const cwi_work *work, size_t *largest);
bool cwi_work_fits(cwi_mem *mem, const cwi_work *work);
cwi_device_set cwi_fitting_devices(cwi_mem *mem, cwi_work work, cwi_device_set among,
                                   cwi_device_set roomy);

/* Of packed work: the extents of its first tile that takes at most `target` bytes, or of the
 * smallest. */
cw_box cwi_first_tile(cwi_mem *mem, const cwi_work *work, size_t target);

/* No piece of the work with the least extents takes more in spans, wherever it lies. Samples do not
 * show that, which matters for work that could not be packed instead. */
size_t cwi_most_piece_bytes(cwi_mem *mem, const cwi_work *work);

/* The smallest piece that takes those least bytes. */
cwi_work cwi_hardest_piece(cwi_mem *mem, const cwi_work *work);

#endif
