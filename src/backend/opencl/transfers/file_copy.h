/* The host's share of copies between a device and an array in a file. These call no driver. */
#ifndef CWI_BACKEND_OPENCL_TRANSFERS_FILE_COPY_H
#define CWI_BACKEND_OPENCL_TRANSFERS_FILE_COPY_H

#include "backend/opencl/transfers/copy.h"

/* What cwi_cl_pack_copy or cwi_cl_unpack_copy does, where the host's end is the file. */
cw_status cwi_cl_file_through(const struct cwi_file *file, const cwi_cl_copy *copy, char *packed,
                              cwi_error *error);

/* All of the copy, where the device's buffer is the host memory at `memory`. */
cw_status cwi_cl_file_directly(const struct cwi_file *file, const cwi_cl_copy *copy, char *memory,
                               cwi_error *error);

#endif
