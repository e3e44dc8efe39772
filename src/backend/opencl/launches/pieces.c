/* Cuts a launch into the calls that a driver can take, and says which variant each needs. */
#include "backend/opencl/launches/internal.h"

/* Drivers keep ids and counts of work-groups in 32 bits, some of them signed. A launch that would
 * pass that is cut into pieces, each within one window whose start a variant has built in. */
static const size_t LARGEST_ID = INT32_MAX;
static const size_t MOST_GROUPS = (size_t)1 << 31;

/* PoCL takes a launch for small if its extents along x and y are below this. */
static const size_t SMALL_GRID = UINT16_MAX;

static size_t unit_of(const cwi_launch *launch, size_t axis)
{
    return CWI_MAX(launch->local[axis], 1);
}

/* Starts the piece at `at` along the axis, and at the launch's start along the slower ones. */
static void place_piece(const cwi_launch *launch, cwi_cl_piece *piece, size_t first_axis, size_t at)
{
    size_t groups = MOST_GROUPS;
    for (size_t axis = 0; axis < CWI_MIN(launch->rank, 3); axis++) {
        size_t unit = unit_of(launch, axis);
        if (axis >= first_axis) {
            at = axis == first_axis ? at : launch->offset[axis];
            /* Without a work-group size, a round window leaves the driver good ones to choose. */
            size_t window = LARGEST_ID - LARGEST_ID % (launch->local[axis] ? unit : 1024);
            size_t left = launch->offset[axis] + launch->extent[axis] - at;
            piece->offset[axis] = at % window;
            piece->base[axis] = at - piece->offset[axis];
            piece->extent[axis] =
                CWI_MIN(CWI_MIN(left, window - piece->offset[axis]), groups * unit);
        }
        groups /= CWI_MAX(piece->extent[axis] / unit, 1);
    }
}

cwi_cl_piece cwi_cl_first_piece(const cwi_launch *launch)
{
    cwi_cl_piece piece = {.extent = {1, 1, 1}};
    place_piece(launch, &piece, 0, launch->offset[0]);
    return piece;
}

bool cwi_cl_next_piece(const cwi_launch *launch, cwi_cl_piece *piece)
{
    for (size_t axis = CWI_MIN(launch->rank, 3); axis-- > 0;) {
        size_t end = piece->base[axis] + piece->offset[axis] + piece->extent[axis];
        if (end < launch->offset[axis] + launch->extent[axis]) {
            place_piece(launch, piece, axis, end);
            return true;
        }
    }
    return false;
}

bool cwi_cl_is_shifted(const cwi_launch *launch)
{
    for (size_t i = 0; i < launch->arg_count; i++) {
        const cwi_launch_arg *arg = &launch->args[i];
        if (arg->kind == CW_ARG_DATA && arg->buffer && (arg->shift != 0 || arg->most_cells)) {
            return true;
        }
    }
    return false;
}

/* A size that travels in the unused third offset needs no build of its own. */
static void key_sizes(const cwi_launch *launch, const cwi_cl_piece *own, cwi_cl_variant_key *key)
{
    unsigned cuts = 0;
    uint16_t cut = 0;
    for (uint16_t axis = 0; axis < launch->rank; axis++) {
        if (own->extent[axis] != launch->range[axis]) {
            key->size[axis] = launch->range[axis];
            cut = axis;
            cuts++;
        }
    }
    if (cuts == 1 && launch->rank < 3 && launch->range[cut] < LARGEST_ID) {
        key->size[cut] = 0;
        key->carrier_rank = (uint16_t)launch->rank;
        key->carried_axis = cut;
    }
    key->replaces_ids |= cuts > 0;
}

cwi_cl_variant_key cwi_cl_key_for(const cwi_cl_device *device, const cwi_launch *launch,
                                  const cwi_cl_piece *own, bool shifted)
{
    unsigned uses = ((cwi_cl_kernel *)launch->kernel)->on[device->facts->position].uses;
    cwi_cl_variant_key key = {.shifted = shifted};
    for (size_t i = 0; launch->args && i < CWI_MIN(launch->arg_count, CWI_MOST_PACKABLE); i++) {
        const cwi_launch_arg *arg = &launch->args[i];
        key.packed |= (uint64_t)(arg->most_cells > 0) << i;
        key.scattered |= (uint64_t)(arg->most_cells > 1) << i;
        key.layered |= (uint64_t)(arg->most_cells > 0 && arg->size[2] > 1) << i;
    }
    bool is_moved = false;
    bool wraps = false;
    size_t farthest = 0;
    size_t widest = 0;
    for (size_t axis = 0; axis < launch->rank; axis++) {
        key.base[axis] = own->base[axis];
        key.replaces_ids |= own->base[axis] != 0;
        size_t first = launch->origin[axis] + own->offset[axis];
        is_moved |= own->offset[axis] != 0;
        wraps |= first + own->extent[axis] > LARGEST_ID;
        farthest = CWI_MAX(farthest, first);
        widest = CWI_MAX(widest, axis < 2 ? own->extent[axis] : 0);
    }
    /* A variant that is needed anyway serves every offset, which saves building a second one. */
    bool noticed = (uses & CWI_USES_OFFSET) && (is_moved || key.shifted);
    bool miscompiled = device->quirks.assumes_small_offsets &&
                       (key.shifted || (farthest >= SMALL_GRID && widest < SMALL_GRID));
    key.replaces_ids |= noticed || miscompiled;
    if (uses & CWI_USES_SIZE) {
        key_sizes(launch, own, &key);
    }
    /* The driver's offset can carry the task's too, unless a variant must tell the two apart. */
    if (wraps || (key.replaces_ids && (uses & CWI_USES_OFFSET))) {
        memcpy(key.origin, launch->origin, sizeof key.origin);
        key.replaces_ids = true;
    }
    return key;
}

bool cwi_cl_lacks_variant(cwi_cl_device *device, const cwi_launch *launch)
{
    const cwi_cl_kernel *kernel = launch->kernel;
    cwi_cl_instance *instances = kernel->on[device->facts->position].instances;
    bool lacks = false;
    cwi_cl_piece piece = cwi_cl_first_piece(launch);
    do {
        cwi_cl_variant_key key = cwi_cl_key_for(device, launch, &piece, cwi_cl_is_shifted(launch));
        lacks |= cwi_cl_is_variant(&key) && !cwi_cl_find_instance(instances, &key) &&
                 cwi_cl_variant_status(device, kernel, &key, CWI_VARIANT_START).state ==
                     CWI_VARIANT_BUILDING;
    } while (cwi_cl_next_piece(launch, &piece));
    return lacks;
}

/* The first piece stands for all. The others' variants differ only in a number, and a part that
 * streams may never get to most of them. */
cwi_variant_status cwi_cl_part_status(cwi_backend *backend, unsigned position,
                                      const cwi_launch *part, bool sliced,
                                      cwi_variant_request request)
{
    const cwi_cl_device *device = &cwi_cl_backend_of(backend)->devices[position];
    cwi_cl_piece piece = cwi_cl_first_piece(part);
    cwi_cl_variant_key key = cwi_cl_key_for(device, part, &piece, sliced);
    return cwi_cl_is_variant(&key) ? cwi_cl_variant_status(device, part->kernel, &key, request)
                                   : (cwi_variant_status){CWI_VARIANT_READY, 0};
}
