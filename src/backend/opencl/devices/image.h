/* Images: their formats, and the padding of data whose format a device lacks. */
#ifndef CWI_BACKEND_OPENCL_DEVICES_IMAGE_H
#define CWI_BACKEND_OPENCL_DEVICES_IMAGE_H

#include "backend/opencl/devices/device.h"

/* Fills in the device's image_channels. */
cl_int cwi_cl_list_image_formats(cwi_cl_device *device);

cl_mem cwi_cl_create_image(cl_context context, const cwi_image_form *form, cl_int *code);

static inline bool cwi_cl_is_padded(const cwi_image_form *form)
{
    return form->rank && form->stored_channels != form->channels;
}

static inline size_t cwi_cl_pixel_bytes(const cwi_image_form *form)
{
    return cw_type_bytes((cw_type)form->type) * form->stored_channels;
}

/* Between `count` elements of the data and as many pixels of the image. */
void cwi_cl_pad(const cwi_image_form *form, void *pixels, const void *elements, size_t count);
void cwi_cl_unpad(const cwi_image_form *form, void *elements, const void *pixels, size_t count);

#endif
