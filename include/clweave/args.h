/* The arguments of a task: values, and data with the region that the task touches.
 *
 * The inline functions only fill in the structs, which other languages may do themselves. */
#ifndef CLWEAVE_ARGS_H
#define CLWEAVE_ARGS_H

#include <clweave/types.h>

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cw_data cw_data;

/* ---- Regions ---- */

/* The axes of a launch. */
enum { CW_X = 0, CW_Y = 1, CW_Z = 2 };

/* These may be added to the `follows` of an axis. */
enum {
    CW_BACKWARD = 0x10,    /* the elements start at offset - count * id */
    CW_HALO_BEFORE = 0x20, /* the halo lies only before them */
    CW_HALO_AFTER = 0x40   /* or only after them */
};

/* The `rank` of a region with one axis, which runs through all the elements in their order. */
enum { CW_FLAT = 0x10 };

typedef enum cw_axis_kind {
    CW_AXIS_ALL = 0, /* every element */
    CW_AXIS_FIXED,   /* `count` elements from `offset`; they must lie inside the data */
    CW_AXIS_ITEM,    /* `count` elements from count * global id + offset, clipped to the data */
    CW_AXIS_GROUP    /* the same by work-group id; the task needs a work-group size */
} cw_axis_kind;

/* What one work-item touches along one axis of the data. */
typedef struct cw_axis {
    cw_axis_kind kind;
    unsigned follows; /* CW_X, CW_Y or CW_Z: the launch's axis, for ITEM and GROUP */
    int64_t offset;
    size_t count; /* at least 1 for ITEM and GROUP */
    size_t halo;  /* further elements on both sides, for ITEM and GROUP; reads only */
} cw_axis;

/* What a task touches of one data. All zero is the whole array. */
typedef struct cw_region {
    unsigned rank; /* that of the data, or CW_FLAT; 0 takes as many axes as the data has */
    bool wrap;     /* axes that follow the launch go round the edges; reads only */
    cw_axis axes[3];
} cw_region;

static inline cw_axis cw_axis_of(cw_axis_kind kind, unsigned follows, int64_t offset, size_t count)
{
    cw_axis axis = {kind, follows, offset, count, 0};
    return axis;
}

/* Every element along this axis. */
static inline cw_axis cw_all(void)
{
    return cw_axis_of(CW_AXIS_ALL, 0, 0, 0);
}

/* `count` elements from `first`. */
static inline cw_axis cw_fixed(size_t first, size_t count)
{
    return cw_axis_of(CW_AXIS_FIXED, 0, (int64_t)first, count);
}

/* The element at the work-item's global id in `launch_axis`. */
static inline cw_axis cw_item(unsigned launch_axis)
{
    return cw_axis_of(CW_AXIS_ITEM, launch_axis, 0, 1);
}

/* `scale` elements from scale * global id + offset. */
static inline cw_axis cw_items(unsigned launch_axis, size_t scale, int64_t offset)
{
    return cw_axis_of(CW_AXIS_ITEM, launch_axis, offset, scale);
}

/* `scale` elements from scale * work-group id + offset. */
static inline cw_axis cw_group(unsigned launch_axis, size_t scale, int64_t offset)
{
    return cw_axis_of(CW_AXIS_GROUP, launch_axis, offset, scale);
}

/* `axis`, running against the launch: `scale` elements from offset - scale * id. */
static inline cw_axis cw_backward(cw_axis axis)
{
    axis.follows |= CW_BACKWARD;
    return axis;
}

/* `axis`, with `halo` more elements on one side only. */
static inline cw_axis cw_halo_before(cw_axis axis, size_t halo)
{
    axis.follows |= CW_HALO_BEFORE;
    axis.halo = halo;
    return axis;
}

static inline cw_axis cw_halo_after(cw_axis axis, size_t halo)
{
    axis.follows |= CW_HALO_AFTER;
    axis.halo = halo;
    return axis;
}

static inline cw_region cw_at3(cw_axis x, cw_axis y, cw_axis z)
{
    cw_region region = {3, false, {x, y, z}};
    return region;
}

static inline cw_region cw_at2(cw_axis x, cw_axis y)
{
    cw_region region = {2, false, {x, y, cw_all()}};
    return region;
}

static inline cw_region cw_at1(cw_axis x)
{
    cw_region region = {1, false, {x, cw_all(), cw_all()}};
    return region;
}

/* Data of any rank, taken as one row. */
static inline cw_region cw_flat(cw_axis x)
{
    cw_region region = {CW_FLAT, false, {x, cw_all(), cw_all()}};
    return region;
}

/* The whole array. */
static inline cw_region cw_whole(void)
{
    cw_region region = {0, false, {cw_all(), cw_all(), cw_all()}};
    return region;
}

/* A fixed box. */
static inline cw_region cw_in(cw_box box)
{
    cw_region region = cw_whole();
    region.rank = (unsigned)box.rank;
    for (size_t axis = 0; axis < box.rank && axis < 3; axis++) {
        region.axes[axis] = cw_fixed(box.origin[axis], box.extent[axis]);
    }
    return region;
}

/* Each work-item touches the element at its own global id. The launch has the data's rank. */
static inline cw_region cw_same(void)
{
    cw_region region = {0, false, {cw_item(CW_X), cw_item(CW_Y), cw_item(CW_Z)}};
    return region;
}

/* `region`, with `halo` more elements on both sides of each axis that follows the launch. */
static inline cw_region cw_widen(cw_region region, size_t halo)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (region.axes[axis].kind >= CW_AXIS_ITEM) {
            region.axes[axis].halo = halo;
        }
    }
    return region;
}

/* Each work-item reads its own element and those up to `halo` away: a stencil. */
static inline cw_region cw_halo(size_t halo)
{
    return cw_widen(cw_same(), halo);
}

/* `region`, taken round the edges of the data instead of clipped. */
static inline cw_region cw_wrap(cw_region region)
{
    region.wrap = true;
    return region;
}

/* ---- Arguments ---- */

typedef enum cw_mode {
    CW_AUTO = 0, /* with the whole array, as cw_use; with a region, from the kernel's signature */
    CW_READ,
    CW_WRITE, /* overwrites every element of the region, so nothing is fetched first */
    CW_UPDATE,
    CW_REDUCE_SUM, /* reductions only accumulate, over the whole array */
    CW_REDUCE_MIN,
    CW_REDUCE_MAX,
    CW_UNUSED /* the kernel takes the pointer, and touches nothing through it */
} cw_mode;

typedef enum cw_arg_kind {
    CW_ARG_DATA = 1,
    CW_ARG_VALUE,
    CW_ARG_LOCAL,
    CW_ARG_SAMPLER,
    CW_ARG_NULL
} cw_arg_kind;

typedef enum cw_filter { CW_FILTER_NEAREST = 0, CW_FILTER_LINEAR } cw_filter;

typedef enum cw_edge {
    CW_EDGE_CLAMP = 0, /* the nearest element inside */
    CW_EDGE_ZERO,
    CW_EDGE_REPEAT, /* this and the next need normalised coordinates */
    CW_EDGE_MIRROR
} cw_edge;

/* One argument. All that it points to is copied when the task is added. */
typedef struct cw_arg {
    cw_arg_kind kind;

    /* CW_ARG_DATA */
    cw_mode mode;
    cw_data *data;
    cw_region region;
    const cw_region *reads; /* further regions that are read through the same pointer */
    size_t read_count;
    bool as_integer; /* an image of 8- or 16-bit integers is not normalised */

    /* CW_ARG_SAMPLER */
    bool normalized;
    cw_filter filter;
    cw_edge edge;

    /* CW_ARG_VALUE and CW_ARG_LOCAL: `count` values of `type`; bytes for CW_RECORD */
    cw_type type;
    size_t count;
    const void *values;      /* NULL if the value is in `scalar` */
    unsigned char scalar[8]; /* a value of up to 8 bytes, as it lies in memory */

    /* CW_ARG_DATA: further regions that are written, or updated, as `mode` says */
    const cw_region *writes;
    size_t write_count;

    /* CW_ARG_DATA: the starts of the rows that it is read between, or NULL */
    cw_data *between;
} cw_arg;

/* An array of arguments; `stride` is sizeof(cw_arg). */
typedef struct cw_args {
    const cw_arg *items;
    size_t count;
    size_t stride;
} cw_args;

static inline cw_args cw_args_of(const cw_arg *items, size_t count)
{
    cw_args args = {items, count, sizeof(cw_arg)};
    return args;
}

static inline cw_arg cw_arg_of(cw_arg_kind kind)
{
    cw_arg arg;
    memset(&arg, 0, sizeof arg);
    arg.kind = kind;
    return arg;
}

static inline cw_arg cw_access(cw_data *data, cw_mode mode, cw_region region)
{
    cw_arg arg = cw_arg_of(CW_ARG_DATA);
    arg.mode = mode;
    arg.data = data;
    arg.region = region;
    return arg;
}

/* `data`, with the mode and the regions that the kernel's source implies. What cannot be proved is
 * whole: read if the parameter is const, constant or read_only, and else updated. Unless it is such
 * a parameter, the data starts at zero where it was never written. */
static inline cw_arg cw_use(cw_data *data)
{
    return cw_access(data, CW_AUTO, cw_whole());
}

static inline cw_arg cw_read(cw_data *data, cw_region region)
{
    return cw_access(data, CW_READ, region);
}

static inline cw_arg cw_write(cw_data *data, cw_region region)
{
    return cw_access(data, CW_WRITE, region);
}

static inline cw_arg cw_update(cw_data *data, cw_region region)
{
    return cw_access(data, CW_UPDATE, region);
}

/* `operation` is CW_REDUCE_SUM, CW_REDUCE_MIN or CW_REDUCE_MAX. */
static inline cw_arg cw_reduce(cw_data *data, cw_mode operation)
{
    return cw_access(data, operation, cw_whole());
}

/* `arg`, which also reads `count` further regions, such as a pivot row. */
static inline cw_arg cw_also_reads(cw_arg arg, const cw_region *regions, size_t count)
{
    arg.reads = regions;
    arg.read_count = count;
    return arg;
}

/* `arg`, a write or an update, which does the same to `count` further regions. */
static inline cw_arg cw_also_writes(cw_arg arg, const cw_region *regions, size_t count)
{
    arg.writes = regions;
    arg.write_count = count;
    return arg;
}

/* Work-item x reads the elements from rows[x] up to rows[x + 1], as in a CSR matrix. `rows` is
 * another argument of the task. */
static inline cw_arg cw_read_between(cw_data *data, cw_data *rows)
{
    cw_arg arg = cw_read(data, cw_whole());
    arg.between = rows;
    return arg;
}

/* `data`, for a pointer that this launch never follows. It is neither fetched nor waited for. */
static inline cw_arg cw_unused(cw_data *data)
{
    return cw_access(data, CW_UNUSED, cw_whole());
}

/* `arg`, as an image for read_imagei or read_imageui. */
static inline cw_arg cw_as_integer(cw_arg arg)
{
    arg.as_integer = true;
    return arg;
}

/* A null pointer, for a global or constant parameter. */
static inline cw_arg cw_null(void)
{
    return cw_arg_of(CW_ARG_NULL);
}

/* A vector, such as a float4, from `count` packed values. */
static inline cw_arg cw_vector(cw_type type, size_t count, const void *values)
{
    cw_arg arg = cw_arg_of(CW_ARG_VALUE);
    arg.type = type;
    arg.count = count;
    arg.values = values;
    return arg;
}

/* A struct by value. */
static inline cw_arg cw_record(const void *record, size_t bytes)
{
    return cw_vector(CW_RECORD, bytes, record);
}

#define CW_SCALAR_FUNCTION(name, c_type, type)                                                     \
    static inline cw_arg name(c_type value)                                                        \
    {                                                                                              \
        cw_arg arg = cw_vector(type, 1, NULL);                                                     \
        memcpy(arg.scalar, &value, sizeof value);                                                  \
        return arg;                                                                                \
    }
CW_SCALAR_FUNCTION(cw_i8, int8_t, CW_I8)
CW_SCALAR_FUNCTION(cw_u8, uint8_t, CW_U8)
CW_SCALAR_FUNCTION(cw_i16, int16_t, CW_I16)
CW_SCALAR_FUNCTION(cw_u16, uint16_t, CW_U16)
CW_SCALAR_FUNCTION(cw_i32, int32_t, CW_I32)
CW_SCALAR_FUNCTION(cw_u32, uint32_t, CW_U32)
CW_SCALAR_FUNCTION(cw_i64, int64_t, CW_I64)
CW_SCALAR_FUNCTION(cw_u64, uint64_t, CW_U64)
CW_SCALAR_FUNCTION(cw_f16_bits, uint16_t, CW_F16)
CW_SCALAR_FUNCTION(cw_f32, float, CW_F32)
CW_SCALAR_FUNCTION(cw_f64, double, CW_F64)
#undef CW_SCALAR_FUNCTION

/* Local memory for `count` values of `type`, or `count` bytes of CW_RECORD. */
static inline cw_arg cw_local(cw_type type, size_t count)
{
    cw_arg arg = cw_arg_of(CW_ARG_LOCAL);
    arg.type = type;
    arg.count = count;
    return arg;
}

static inline cw_arg cw_sampler(cw_filter filter, cw_edge edge, bool normalized)
{
    cw_arg arg = cw_arg_of(CW_ARG_SAMPLER);
    arg.filter = filter;
    arg.edge = edge;
    arg.normalized = normalized;
    return arg;
}

#ifdef __cplusplus
}
#else
#define CW_ARGS(...)                                                                               \
    cw_args_of((const cw_arg[]){__VA_ARGS__}, sizeof((cw_arg[]){__VA_ARGS__}) / sizeof(cw_arg))
#endif

#endif
