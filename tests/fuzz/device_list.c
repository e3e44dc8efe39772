/* Fuzzes device lists. One that is accepted has a sound choice for each of its entries. */
#include "fuzz.h"

#include "backend/opencl/devices/list.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = as_text(bytes, size);
    cwi_error error = {0};
    cwi_device_list list;
    if (cwi_parse_device_list(text, &list, &error) == CW_OK) {
        unsigned entries = 1;
        for (const char *at = text; *at; at++) {
            entries += *at == ',';
        }
        REQUIRE(list.count == entries);
        for (unsigned i = 0; i < list.count; i++) {
            REQUIRE(list.choices[i].piece < list.choices[i].pieces);
            REQUIRE(list.choices[i].pieces <= CWI_MAX_DEVICES);
        }
    } else {
        REQUIRE(error.status == CW_ERROR_INVALID && *cwi_error_text(&error));
    }
    cwi_error_clear(&error);
    free(text);
    return 0;
}
