/* Moves the contents of data between its files and the library. */
#ifndef CLI_RUN_CONTENTS_H
#define CLI_RUN_CONTENTS_H

#include "items/item.h"

#include <clweave/clweave.h>

/* Without a host limit, all that an item loads, and all that it saves, is in host memory at once.
 * Where that cannot be, the item fails now, and not when the system kills the process. */
bool contents_check_memory(item *subject);

/* Makes undefined, owned data of the array's shape. Release it also after a failure. */
bool contents_create(cw_runtime *runtime, item *subject, const array *source, cw_data **data);

/* Makes read-only data from the array's file or fill. */
bool contents_share(cw_runtime *runtime, item *subject, const array *source, cw_data **data);

/* Decodes a file straight into the data. A prediction gives no file, as it only needs the data to
 * count as written on the host. */
bool contents_load(cw_runtime *runtime, const input_file *file, const shape *layout, cw_data *data,
                   problem *trouble);

/* Makes all of the data readable at view->pointer, which is NULL if it is empty. */
bool contents_map(const shape *layout, cw_data *data, cw_view *view, problem *trouble);

bool contents_save(cw_runtime *runtime, item *subject, array *target, cw_data *data);

/* Adds the loading or saving of a file, which began at `start` and ends now, to the trace. */
void contents_trace(cw_runtime *runtime, const char *verb, const char *path, double start);

#endif
