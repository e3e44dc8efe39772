/* Takes large arrays between their .npy or raw files and the library, without ever holding them. */
#ifndef CLI_RUN_STREAMS_H
#define CLI_RUN_STREAMS_H

#include "run/session.h"
#include "support/output.h"

/* Whether an array takes too much of the host's limit to be held while it is read or written. */
bool streams_is_large(const session *all, const shape *layout);

/* Makes read-only data that lies in the input itself. *data stays NULL if the array is not large,
 * or the file does not hold it as it is in memory. Release it also after a failure. */
bool streams_open_input(const session *all, const char *name, const input_file *file,
                        const shape *layout, cw_data **data, problem *trouble);

/* The same for data that lies in a draft of the output, which the caller ends, also after a
 * failure. */
bool streams_open_output(const session *all, const char *name, const output_file *file,
                         const shape *layout, cw_data **data, output_draft **draft,
                         problem *trouble);

typedef enum stream_result { STREAM_DECLINED, STREAM_DONE, STREAM_FAILED } stream_result;

/* These copy a whole file into the data or out of it, and decline where the two above would. */
stream_result streams_load(const session *all, const char *name, const input_file *file,
                           const shape *layout, cw_data *data, problem *trouble);
stream_result streams_save(const session *all, const char *name, const output_file *file,
                           const shape *layout, cw_data *data, uint64_t *stamp, problem *trouble);

#endif
