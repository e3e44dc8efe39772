/* What differs between drivers, and the small questions that are put to all of them. */
#ifndef CWI_BACKEND_OPENCL_DEVICES_DRIVER_H
#define CWI_BACKEND_OPENCL_DEVICES_DRIVER_H

#include "base/error.h"

#include <clweave/opencl.h>

/* All false is the cautious guess for a driver that has not been tried. See docs/drivers.md. */
typedef struct cwi_cl_quirks {
    bool works_in_place;        /* overlapping CL_MEM_USE_HOST_PTR buffers are the host's memory */
    bool fails_later_commands;  /* so that one event vouches for all before it on its queue */
    bool cheap_callbacks;       /* no thread spins while an event has one */
    bool calls_local_kernels;   /* a kernel may call one that declares local variables */
    bool omits_local_bytes;     /* it does not count those */
    bool assumes_small_offsets; /* it miscompiles a small launch at a large offset */
    bool understates_groups;    /* CL_KERNEL_WORK_GROUP_SIZE is below what really runs */
    bool toggles_profiling;     /* clSetCommandQueueProperty works, and profiled events are dear */
    bool mirrors_pinned;        /* CL_MEM_ALLOC_HOST_PTR takes as much of the device's memory too */
    bool chooses_slowly;        /* picking a work-group size takes it longer than the launch */
    bool releases_late;         /* its threads use a command's device after they call it complete */
    bool miscounts_launches;    /* see launches/overlap.h */
    bool misreads_halves;       /* in images of fewer than four channels */
    bool waits_unflushed;       /* a launch may wait for another queue that is flushed only later */
    bool defaults_to_3_0;       /* it compiles OpenCL C 3.0, not 1.2; only a first guess */

    /* Straight code, and a function such as mad, round alike in any kernel. Intel's does not. */
    bool rounds_steadily;
    bool single_threaded;
} cwi_cl_quirks;

cwi_cl_quirks cwi_cl_quirks_of(const char *platform, const char *version, cw_device_kind kind);

/* Applies a list such as "chooses_slowly,-cheap_callbacks". CW_ERROR_INVALID for an unknown name.
 */
cw_status cwi_cl_override_quirks(cwi_cl_quirks *quirks, const char *list, cwi_error *error);

/* Brackets calls into a driver that may be single-threaded. The brackets nest. */
void cwi_cl_enter(const cwi_cl_quirks *quirks);
void cwi_cl_leave(const cwi_cl_quirks *quirks);

/* Such as "CL_OUT_OF_RESOURCES (-5)". */
cwi_phrase cwi_cl_code_phrase(cl_int code);

/* Fails with "`what`: the code", as CW_ERROR_NO_MEMORY or CW_ERROR_DRIVER. */
cw_status cwi_cl_fail(cwi_error *error, cl_int code, const char *what);

/* Questions about a device. After the first failure, which stays in `code`, answers are 0. */
typedef struct cwi_cl_inquiry {
    cl_device_id device;
    cl_int code;
} cwi_cl_inquiry;

void cwi_cl_ask(cwi_cl_inquiry *inquiry, cl_device_info question, size_t bytes, void *answer);
cl_uint cwi_cl_ask_uint(cwi_cl_inquiry *inquiry, cl_device_info question);
size_t cwi_cl_ask_size(cwi_cl_inquiry *inquiry, cl_device_info question);
cl_ulong cwi_cl_ask_ulong(cwi_cl_inquiry *inquiry, cl_device_info question);
cwi_phrase cwi_cl_ask_text(cwi_cl_inquiry *inquiry, cl_device_info question);

#endif
