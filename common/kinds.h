/* Questions about the API's enumerations, for the library and the command. */
#ifndef CWI_COMMON_KINDS_H
#define CWI_COMMON_KINDS_H

#include <clweave/clweave.h>

static inline bool cwi_is_float(cw_type type)
{
    return type == CW_F16 || type == CW_F32 || type == CW_F64;
}

static inline bool cwi_follows_launch(const cw_axis *axis)
{
    return axis->kind == CW_AXIS_ITEM || axis->kind == CW_AXIS_GROUP;
}

static inline bool cwi_mode_reduces(unsigned mode)
{
    return mode == CW_REDUCE_SUM || mode == CW_REDUCE_MIN || mode == CW_REDUCE_MAX;
}

static inline bool cwi_is_image(const cw_parameter *parameter)
{
    return parameter->kind == CW_PARAMETER_IMAGE2D || parameter->kind == CW_PARAMETER_IMAGE3D;
}

#endif
