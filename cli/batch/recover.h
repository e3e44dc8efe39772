/* Runs an item, and again on the remaining devices if one is lost meanwhile. */
#ifndef CLI_BATCH_RECOVER_H
#define CLI_BATCH_RECOVER_H

#include "run/unroll.h"

/* It continues from the item's last checkpoint, if there is one. */
bool run_with_recovery(session *all, item *subject, const program_set *programs, attempt how);

/* Those that have not been retired. */
size_t count_live_devices(cw_runtime *runtime);

#endif
