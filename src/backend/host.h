/* Carries out commands on host memory, for the runtime's workers and for simulations. */
#ifndef CWI_BACKEND_HOST_H
#define CWI_BACKEND_HOST_H

#include "backend/command.h"

/* Seconds on the monotonic clock. */
double cwi_wall_seconds(void);

/* Does a COPY, FILL, COMBINE or CALL whose buffers all have `host`, and sets its outcome. */
void cwi_host_execute(cwi_command *command);

/* Copies `extent` elements between two pitched arrays, given their first elements. */
void cwi_copy_box(void *to, const size_t to_pitch[2], const void *from, const size_t from_pitch[2],
                  const size_t extent[3], size_t element_bytes);

/* Writes the value that `operation` leaves any other unchanged by. */
void cwi_reduce_identity(cw_type type, cw_mode operation, void *value);

/* to[i] = to[i] (operation) from[i], for `count` values. */
void cwi_reduce_values(cw_type type, cw_mode operation, void *to, const void *from, size_t count);

/* Runs the function of a CALL or LIBRARY; on failure sets the outcome and halts the run. */
void cwi_call_invoke(cw_call *call);

/* Whether this thread is inside a task's function. */
bool cwi_in_task_function(void);

#endif
