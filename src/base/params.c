/* Reads the structs of a program that was built against another release's header. */
#include "base/params.h"

enum { LARGEST_STRUCT = 4096 };

bool cwi_read_struct(void *to, size_t known, const void *from, size_t given)
{
    if (given < known) {
        memset(to, 0, known);
    }
    memcpy(to, from, given < known ? given : known);
    for (size_t i = known; i < given; i++) {
        if (((const unsigned char *)from)[i]) {
            return false;
        }
    }
    return true;
}

cw_status cwi_read_params(void *to, size_t known, const void *from, const char *name,
                          cwi_error *error)
{
    size_t given = from ? *(const size_t *)from : 0;
    if (given < sizeof given || given > LARGEST_STRUCT) {
        memset(to, 0, known);
        if (!from) {
            return CW_OK;
        }
        return cwi_fail(error, CW_ERROR_INVALID, "set %s.struct_size to sizeof(%s); it is %zu",
                        name, name, given);
    }
    if (!cwi_read_struct(to, known, from, given)) {
        return cwi_fail(error, CW_ERROR_INVALID,
                        "%s sets a field that clweave %s does not have; use a newer library", name,
                        cw_version());
    }
    return CW_OK;
}
