/* Fuzzes the reader of JPEG files, their headers included. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    round_trip(&format_jpeg, bytes, size);
    return 0;
}
