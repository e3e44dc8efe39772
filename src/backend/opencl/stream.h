/* A device's thread, which feeds the command stream to the driver and reports what has finished. */
#ifndef CWI_BACKEND_OPENCL_STREAM_H
#define CWI_BACKEND_OPENCL_STREAM_H

#include "backend/opencl/device.h"

typedef struct cwi_cl_stream cwi_cl_stream;

/* Sets device->stream, also on failure. */
cw_status cwi_cl_stream_open(cwi_cl_device *device, cwi_error *error);

/* These two take NULL. The stream must be stopped first, and may be woken in between. */
void cwi_cl_stream_stop(cwi_cl_stream *stream);
void cwi_cl_stream_close(cwi_cl_stream *stream);

void cwi_cl_stream_submit(cwi_cl_stream *stream, cwi_command *commands);
void cwi_cl_stream_wake(cwi_cl_stream *stream);

#endif
