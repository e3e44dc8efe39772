/* Changes the type, channels and byte order of values in memory. */
#ifndef CLI_FILES_CONVERT_H
#define CLI_FILES_CONVERT_H

#include "files/shape.h"

/* Every value is exact as a double, apart from 64-bit integers beyond 2^53. */
void values_to_reals(cw_type type, const void *values, size_t count, double *reals);

/* Unscaled. A float takes the nearest value. Out of range, or a fraction for an integer, is a
 * mistake. The source may be the end of the target's memory. */
bool convert_values(cw_type source_type, const void *source, cw_type target_type, void *target,
                    size_t count, problem *trouble);

/* Between grey and colour, with or without alpha, for a picture of u8 or u16. */
void convert_channels(const shape *layout, const void *source, size_t channels, void *target);

void swap_bytes(void *values, size_t bytes, size_t unit);

#endif
