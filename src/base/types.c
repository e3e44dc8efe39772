/* The plain values of the API: the version, element types and byte counts. */
#include <clweave/types.h>

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define TEXT(value) #value
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

static const struct {
    const char *name;
    size_t bytes;
} types[] = {
    [CW_RECORD] = {"record", 0}, [CW_I8] = {"i8", 1},   [CW_U8] = {"u8", 1},
    [CW_I16] = {"i16", 2},       [CW_U16] = {"u16", 2}, [CW_I32] = {"i32", 4},
    [CW_U32] = {"u32", 4},       [CW_I64] = {"i64", 8}, [CW_U64] = {"u64", 8},
    [CW_F16] = {"f16", 2},       [CW_F32] = {"f32", 4}, [CW_F64] = {"f64", 8},
};

const char *cw_version(void)
{
    return VERSION_TEXT(CW_VERSION_MAJOR, CW_VERSION_MINOR, CW_VERSION_PATCH);
}

const char *cw_type_name(cw_type type)
{
    return (unsigned)type <= CW_F64 ? types[type].name : "unknown";
}

size_t cw_type_bytes(cw_type type)
{
    return (unsigned)type <= CW_F64 ? types[type].bytes : 0;
}

cw_status cw_parse_bytes(const char *text, size_t *bytes)
{
    static const char suffixes[] = "KMG";
    if (!text || !bytes || !isdigit((unsigned char)text[0])) {
        return CW_ERROR_INVALID;
    }
    char *end = NULL;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    size_t unit = 1;
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    if (suffix) {
        unit <<= 10 * (size_t)(suffix - suffixes + 1);
        end++;
    }
    size_t product = 0;
    if (errno || *end || number == 0 || __builtin_mul_overflow(number, unit, &product)) {
        return CW_ERROR_INVALID;
    }
    *bytes = product;
    return CW_OK;
}
