/* Keeps apart the launches that PoCL before 6 cannot run at once.
 *
 * It loads one copy of a kernel for each width of launch, with an offset and without, but counts
 * the end of any launch against the copy that was last looked up. When two launches that use
 * different copies overlap, a count falls below zero and an assertion ends the process.
 *
 * So each device builds its programs with an option of its own, which makes their kernels distinct
 * to the driver, and on one device unlike launches of a kernel do not overlap. */
#ifndef CWI_BACKEND_OPENCL_LAUNCHES_OVERLAP_H
#define CWI_BACKEND_OPENCL_LAUNCHES_OVERLAP_H

#include "backend/command.h"

enum { CWI_CL_KERNEL_BUCKETS = 61 };

/* The latest launches of each kernel on each of a device's queues. All zero is none. */
typedef struct cwi_cl_overlap {
    struct cwi_cl_latest {
        uint64_t shape;
        uint64_t sequence;
        uint64_t unlike_sequence; /* of the latest one with another shape */
    } latest[CWI_CL_KERNEL_BUCKETS][CWI_MAX_COMPUTE_QUEUES];
} cwi_cl_overlap;

/* Whether a LAUNCH or LIBRARY may be issued, given how far each queue is known to be `complete`.
 * If so it is recorded. */
bool cwi_cl_may_overlap(cwi_cl_overlap *overlap, const cwi_command *command,
                        const uint64_t complete[CWI_MAX_COMPUTE_QUEUES]);

#endif
