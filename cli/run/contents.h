/* Moves the contents of data between its files and the library. */
#ifndef CLI_RUN_CONTENTS_H
#define CLI_RUN_CONTENTS_H

#include "job/item.h"

#include <clweave/clweave.h>

/* All that an item loads, and all that it saves, is in host memory at once. Where that cannot be,
 * the item fails now, and not when the system kills the process. */
bool contents_check_memory(item *subject);

/* Makes undefined, owned data of the array's shape. Release it also after a failure. */
bool contents_create(cw_runtime *runtime, item *subject, const array *source, cw_data **data);

/* Makes read-only data from the array's file or fill. */
bool contents_share(cw_runtime *runtime, item *subject, const array *source, cw_data **data);

/* Decodes the array's file straight into the data. A prediction only needs the data to count as
 * written on the host. */
bool contents_load(cw_runtime *runtime, item *subject, const array *source, cw_data *data,
                   bool is_prediction);

bool contents_save(cw_runtime *runtime, item *subject, array *target, cw_data *data);

#endif
