/* Images: their formats, and the padding of data whose format a device lacks. */
#include "backend/opencl/devices/image.h"

enum { MOST_FORMATS = 512, LARGEST_PIXEL = 16 };

/* By [type][as_integer]; a channel type of 0 has no images. */
static const struct {
    cl_channel_type channel_type;
    uint32_t one; /* the bits of an opaque alpha */
} encodings[CW_F64 + 1][2] = {
    [CW_I8] = {{CL_SNORM_INT8, INT8_MAX}, {CL_SIGNED_INT8, 1}},
    [CW_U8] = {{CL_UNORM_INT8, UINT8_MAX}, {CL_UNSIGNED_INT8, 1}},
    [CW_I16] = {{CL_SNORM_INT16, INT16_MAX}, {CL_SIGNED_INT16, 1}},
    [CW_U16] = {{CL_UNORM_INT16, UINT16_MAX}, {CL_UNSIGNED_INT16, 1}},
    [CW_I32] = {{CL_SIGNED_INT32, 1}, {CL_SIGNED_INT32, 1}},
    [CW_U32] = {{CL_UNSIGNED_INT32, 1}, {CL_UNSIGNED_INT32, 1}},
    [CW_F16] = {{CL_HALF_FLOAT, 0x3c00}, {CL_HALF_FLOAT, 0x3c00}},
    [CW_F32] = {{CL_FLOAT, 0x3f800000}, {CL_FLOAT, 0x3f800000}},
};

static const cl_channel_order orders[5] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};

static uint8_t fewest_channels(const cl_image_format *formats, size_t count, cl_channel_type type,
                               uint8_t channels)
{
    for (; channels <= 4; channels++) {
        for (size_t i = 0; i < count; i++) {
            if (formats[i].image_channel_order == orders[channels] &&
                formats[i].image_channel_data_type == type) {
                return channels;
            }
        }
    }
    return 0;
}

cl_int cwi_cl_list_image_formats(cwi_cl_device *device)
{
    cl_image_format formats[MOST_FORMATS];
    cl_uint count = 0;
    cl_int code = clGetSupportedImageFormats(device->context, CL_MEM_READ_WRITE,
                                             CL_MEM_OBJECT_IMAGE2D, MOST_FORMATS, formats, &count);
    for (size_t type = 0; type <= CW_F64 && code == CL_SUCCESS; type++) {
        for (size_t as_integer = 0; as_integer < 2; as_integer++) {
            for (uint8_t channels = 1; channels <= 4; channels++) {
                uint8_t least = type == CW_F16 && device->quirks.misreads_halves ? 4 : channels;
                device->facts->image_channels[type][as_integer][channels - 1] =
                    fewest_channels(formats, CWI_MIN(count, MOST_FORMATS),
                                    encodings[type][as_integer].channel_type, least);
            }
        }
    }
    return code;
}

cl_mem cwi_cl_create_image(cl_context context, const cwi_image_form *form, cl_int *code)
{
    const cl_image_format format = {orders[form->stored_channels],
                                    encodings[form->type][form->as_integer].channel_type};
    const cl_image_desc description = {
        .image_type = form->rank == 3 ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D,
        .image_width = form->size[0],
        .image_height = form->size[1],
        .image_depth = form->rank == 3 ? form->size[2] : 0,
    };
    return clCreateImage(context, CL_MEM_READ_WRITE, &format, &description, NULL, code);
}

/* Copies the first `kept` bytes of each item, and takes the rest from `blank`. */
static inline void convert(char *to, size_t to_bytes, const char *from, size_t from_bytes,
                           const char *blank, size_t count)
{
    size_t kept = CWI_MIN(to_bytes, from_bytes);
    for (size_t i = 0; i < count; i++, to += to_bytes, from += from_bytes) {
        memcpy(to, from, kept);
        memcpy(to + kept, blank + kept, to_bytes - kept);
    }
}

static void convert_any(char *to, size_t to_bytes, const char *from, size_t from_bytes,
                        const char *blank, size_t count)
{
    /* Constant sizes let the compiler unroll the copies of the usual RGB pixels. */
    if (to_bytes == 4 && from_bytes == 3) {
        convert(to, 4, from, 3, blank, count);
    } else if (to_bytes == 3 && from_bytes == 4) {
        convert(to, 3, from, 4, blank, count);
    } else if (to_bytes == 16 && from_bytes == 12) {
        convert(to, 16, from, 12, blank, count);
    } else if (to_bytes == 12 && from_bytes == 16) {
        convert(to, 12, from, 16, blank, count);
    } else {
        convert(to, to_bytes, from, from_bytes, blank, count);
    }
}

void cwi_cl_pad(const cwi_image_form *form, void *pixels, const void *elements, size_t count)
{
    size_t channel_bytes = cw_type_bytes((cw_type)form->type);
    uint32_t one = encodings[form->type][form->as_integer].one;
    union {
        uint8_t bytes[LARGEST_PIXEL];
        uint16_t halves[4];
        uint32_t words[4];
    } blank = {{0}};
    if (channel_bytes == 1) {
        blank.bytes[3] = (uint8_t)one;
    } else if (channel_bytes == 2) {
        blank.halves[3] = (uint16_t)one;
    } else {
        blank.words[3] = one;
    }
    convert_any(pixels, cwi_cl_pixel_bytes(form), elements, channel_bytes * form->channels,
                (const char *)&blank, count);
}

void cwi_cl_unpad(const cwi_image_form *form, void *elements, const void *pixels, size_t count)
{
    convert_any(elements, cw_type_bytes((cw_type)form->type) * form->channels, pixels,
                cwi_cl_pixel_bytes(form), pixels, count);
}
