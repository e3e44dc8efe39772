/* The plain values of the API: statuses, element types, sizes and boxes. */
#ifndef CLWEAVE_TYPES_H
#define CLWEAVE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CW_VERSION_MAJOR 0
#define CW_VERSION_MINOR 2
#define CW_VERSION_PATCH 0

#define CW_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Every status, with its number and its text. Later releases may add failures. */
#define CW_STATUS_LIST(X)                                                                          \
    X(CW_OK, 0, "done")                                                                            \
    X(CW_PENDING, 1, "still running")                                                              \
    X(CW_CANCELLED, 2, "cancelled")                                                                \
    X(CW_ERROR_INVALID, 3, "invalid argument")                                                     \
    X(CW_ERROR_NO_MEMORY, 4, "out of host memory")                                                 \
    X(CW_ERROR_NO_DEVICE, 5, "no usable OpenCL device")                                            \
    X(CW_ERROR_FILE, 6, "a file could not be read or written")                                     \
    X(CW_ERROR_BUILD, 7, "a program did not build")                                                \
    X(CW_ERROR_UNDEFINED, 8, "undefined data was read")                                            \
    X(CW_ERROR_TOO_LARGE, 9, "a task does not fit on any device")                                  \
    X(CW_ERROR_TASK, 10, "a task's function failed")                                               \
    X(CW_ERROR_CHECK, 11, "a kernel does not keep to its declared regions")                        \
    X(CW_ERROR_DRIVER, 12, "the driver refused a command")                                         \
    X(CW_ERROR_DEVICE_LOST, 13, "a device was lost")                                               \
    X(CW_ERROR_DEVICE_FAULT, 14, "a device was lost while it had a kernel of this run")            \
    X(CW_ERROR_DEADLOCK, 15, "this wait could never end")                                          \
    X(CW_ERROR_FORKED, 16, "OpenCL does not work in the child of a fork")

#define CW_STATUS_ENUMERATOR(name, number, text) name = (number),
typedef enum cw_status { CW_STATUS_LIST(CW_STATUS_ENUMERATOR) } cw_status;
#undef CW_STATUS_ENUMERATOR

/* The type of one channel of an element. */
typedef enum cw_type {
    CW_RECORD = 0, /* opaque bytes, such as a struct; the size is given beside it */
    CW_I8,
    CW_U8,
    CW_I16,
    CW_U16,
    CW_I32,
    CW_U32,
    CW_I64,
    CW_U64,
    CW_F16,
    CW_F32,
    CW_F64
} cw_type;

/* A size in elements or work-items: x (contiguous), y, z. Rank 0 means "not given". Axes beyond
 * the rank are ignored on the way in, and are 1 on the way out. */
typedef struct cw_size {
    size_t rank;
    size_t x;
    size_t y;
    size_t z;
} cw_size;

/* A box of elements, in the order x, y, z. Its rank is that of the data, or 0 for all of it. */
typedef struct cw_box {
    size_t rank;
    size_t origin[3];
    size_t extent[3];
} cw_box;

/* The library's version, such as "0.2.0". */
CW_API const char *cw_version(void);

/* A short, static description of a status. */
CW_API const char *cw_status_text(cw_status status);

/* "i8" to "f64", or "record". */
CW_API const char *cw_type_name(cw_type type);

/* The bytes of one channel; 0 for CW_RECORD. */
CW_API size_t cw_type_bytes(cw_type type);

/* Reads a byte count as CLWEAVE_MEMORY_LIMIT is written: digits, then optionally K, M or G (powers
 * of 1024). CW_ERROR_INVALID for anything else, for 0 and on overflow. */
CW_API cw_status cw_parse_bytes(const char *text, size_t *bytes);

static inline cw_size cw_size1(size_t x)
{
    cw_size size = {1, x, 1, 1};
    return size;
}

static inline cw_size cw_size2(size_t x, size_t y)
{
    cw_size size = {2, x, y, 1};
    return size;
}

static inline cw_size cw_size3(size_t x, size_t y, size_t z)
{
    cw_size size = {3, x, y, z};
    return size;
}

/* The box that is all of any data. */
static inline cw_box cw_box_all(void)
{
    cw_box box = {0, {0, 0, 0}, {0, 0, 0}};
    return box;
}

static inline cw_box cw_box1(size_t x, size_t width)
{
    cw_box box = {1, {x, 0, 0}, {width, 1, 1}};
    return box;
}

static inline cw_box cw_box2(size_t x, size_t y, size_t width, size_t height)
{
    cw_box box = {2, {x, y, 0}, {width, height, 1}};
    return box;
}

static inline cw_box cw_box3(size_t x, size_t y, size_t z, size_t width, size_t height,
                             size_t depth)
{
    cw_box box = {3, {x, y, z}, {width, height, depth}};
    return box;
}

#ifdef __cplusplus
}
#endif

#endif
