/* Fuzzes the reader of TIFF files, their descriptions of stacks included. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    round_trip(&format_tiff, bytes, size);
    return 0;
}
