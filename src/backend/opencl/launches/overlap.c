/* Keeps apart the launches that PoCL before 6 cannot run at once. */
#include "backend/opencl/launches/overlap.h"

#include "backend/opencl/compiler/compiler.h"
#include "base/hash.h"

/* Equal only for launches that surely use the same copy. */
static uint64_t shape_of(const cwi_command *command)
{
    const cwi_launch *launch = &command->launch;
    bool in_pieces =
        (double)launch->range[0] * (double)launch->range[1] * (double)launch->range[2] >
        INT32_MAX / 2;
    if (command->kind == CWI_LIBRARY || in_pieces) {
        return command->sequence * CWI_MAX_COMPUTE_QUEUES + command->queue;
    }
    bool has_offset = launch->offset[0] | launch->offset[1] | launch->offset[2];
    uint64_t hash = cwi_hash(CWI_HASH_START, &has_offset, sizeof has_offset);
    for (size_t axis = 0; axis < 3; axis++) {
        hash = cwi_hash(hash, &launch->origin[axis], sizeof(size_t));
        hash = cwi_hash(hash, &launch->extent[axis], sizeof(size_t));
        hash = cwi_hash(hash, &launch->range[axis], sizeof(size_t));
    }
    return hash;
}

bool cwi_cl_may_overlap(cwi_cl_overlap *overlap, const cwi_command *command,
                        const uint64_t complete[CWI_MAX_COMPUTE_QUEUES])
{
    /* By name, since to the driver two programs may be the same. */
    const cwi_cl_kernel *kernel = command->launch.kernel;
    size_t bucket = command->kind == CWI_LAUNCH ? kernel->name_hash % CWI_CL_KERNEL_BUCKETS : 0;
    struct cwi_cl_latest *latest = overlap->latest[bucket];
    uint64_t shape = shape_of(command);
    for (unsigned queue = 0; queue < CWI_MAX_COMPUTE_QUEUES; queue++) {
        uint64_t unlike =
            latest[queue].shape == shape ? latest[queue].unlike_sequence : latest[queue].sequence;
        bool ordered = queue == command->queue ||
                       ((command->after_mask >> queue & 1) && command->after[queue] >= unlike);
        if (unlike > complete[queue] && !ordered) {
            return false;
        }
    }
    struct cwi_cl_latest *own = &latest[command->queue];
    if (own->shape != shape) {
        own->unlike_sequence = own->sequence;
    }
    own->shape = shape;
    own->sequence = command->sequence;
    return true;
}
