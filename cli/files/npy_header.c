/* Reads the header of a NumPy .npy file: a prefix, then a Python dictionary of three entries. */
#include "files/npy_header.h"

#include "files/format.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct parser {
    const char *at;
    npy_header *header;
    problem *trouble;
} parser;

char npy_kind(cw_type type)
{
    return cw_type_name(type)[0];
}

static bool take(parser *from, const char *token)
{
    from->at += strspn(from->at, " \t\r\n");
    if (strncmp(from->at, token, strlen(token)) != 0) {
        return false;
    }
    from->at += strlen(token);
    return true;
}

static bool take_string(parser *from, phrase *string)
{
    const char *end = take(from, "'") || take(from, "\"") ? strchr(from->at, from->at[-1]) : NULL;
    if (end) {
        *string = phrase_of("%.*s", (int)(end - from->at), from->at);
        from->at = end + 1;
    }
    return end != NULL;
}

static bool take_type(parser *from)
{
    phrase descriptor;
    if (take(from, "[")) {
        return fail(from->trouble, OUTCOME_MISTAKE,
                    "it holds a structured array; save each field by itself, or a view as uint8");
    }
    if (!take_string(from, &descriptor)) {
        return false;
    }
    const char *code = descriptor.text;
    from->header->is_big_endian = *code == '>';
    code += *code && strchr("<>|=", *code);
    from->header->type = strcmp(code, "b1") == 0 ? CW_U8 : CW_RECORD;
    for (cw_type type = CW_I8; type <= CW_F64; type++) {
        if (strcmp(code, phrase_of("%c%zu", npy_kind(type), cw_type_bytes(type)).text) == 0) {
            from->header->type = type;
        }
    }
    from->header->is_complex = strcmp(code, "c8") == 0 || strcmp(code, "c16") == 0;
    if (from->header->is_complex) {
        from->header->type = code[1] == '8' ? CW_F32 : CW_F64;
    }
    return from->header->type != CW_RECORD ||
           fail(from->trouble, OUTCOME_MISTAKE,
                "its dtype '%s' is not supported; save booleans, integers, or floats of up to 64 "
                "bits, real or complex",
                descriptor.text);
}

static bool take_order(parser *from)
{
    from->header->is_fortran_order = take(from, "True");
    return from->header->is_fortran_order || take(from, "False");
}

static bool take_extents(parser *from)
{
    npy_header *header = from->header;
    bool may_follow = take(from, "(");
    if (!may_follow) {
        return false;
    }
    while (!take(from, ")")) {
        if (!may_follow || !isdigit((unsigned char)*from->at)) {
            return false;
        }
        if (header->rank == LIMIT_NPY_AXES) {
            return fail(from->trouble, OUTCOME_MISTAKE, "it has too many axes; the limit is %d",
                        LIMIT_NPY_AXES);
        }
        char *end = NULL;
        header->extents[header->rank++] = strtoull(from->at, &end, 10);
        from->at = end;
        take(from, "L"); /* Python 2 marked its long integers. */
        may_follow = take(from, ",");
    }
    return true;
}

static bool take_dictionary(parser *from)
{
    static const struct {
        const char *key;
        bool (*take_value)(parser *from);
    } entries[] = {{"descr", take_type}, {"fortran_order", take_order}, {"shape", take_extents}};
    unsigned seen = 0;
    if (!take(from, "{")) {
        return false;
    }
    for (size_t count = 0; count < COUNT_OF(entries); count++) {
        phrase key;
        if ((count && !take(from, ",")) || !take_string(from, &key) || !take(from, ":")) {
            return false;
        }
        size_t i = 0;
        while (i < COUNT_OF(entries) && strcmp(key.text, entries[i].key) != 0) {
            i++;
        }
        if (i == COUNT_OF(entries) || (seen & (1U << i)) || !entries[i].take_value(from)) {
            return false;
        }
        seen |= 1U << i;
    }
    take(from, ",");
    return take(from, "}") && take(from, "") && *from->at == '\0';
}

/* Gives the length of the dictionary. */
static bool read_prefix(FILE *file, npy_header *header, uint32_t *length, problem *trouble)
{
    unsigned char prefix[8] = {0};
    if (!read_exactly(file, prefix, sizeof prefix, trouble)) {
        return false;
    }
    if (prefix[6] < 1 || prefix[6] > 3) {
        return fail(trouble, OUTCOME_MISTAKE, "its format is version %u.%u; 1 to 3 are supported",
                    prefix[6], prefix[7]);
    }
    size_t length_bytes = prefix[6] == 1 ? 2 : 4;
    if (!read_exactly(file, length, length_bytes, trouble)) {
        return false;
    }
    header->bytes = sizeof prefix + length_bytes + *length;
    return *length <= LIMIT_NPY_HEADER_BYTES ||
           fail(trouble, OUTCOME_MISTAKE, "its header claims %u bytes; the limit is %d", *length,
                LIMIT_NPY_HEADER_BYTES);
}

bool npy_read_header(FILE *file, npy_header *header, problem *trouble)
{
    *header = (npy_header){0};
    uint32_t length = 0;
    if (!read_prefix(file, header, &length, trouble)) {
        return false;
    }
    char *text = allocate((size_t)length + 1, 1);
    bool valid = read_exactly(file, text, length, trouble) &&
                 (take_dictionary(&(parser){text, header, trouble}) ||
                  fail(trouble, OUTCOME_MISTAKE, "its .npy header is damaged"));
    free(text);
    return valid;
}
