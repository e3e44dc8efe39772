/* Reads the values of a job's keys: expands them, converts them, and gives mistakes their line. */
#include "job/value.h"

#include "common/kinds.h"
#include "files/shape.h"
#include "support/nearest.h"
#include "support/path.h"

#include <string.h>
#include <strings.h>

bool value_text(scope *names, const node *value, const char **text)
{
    if (!value) {
        return true;
    }
    expansion result;
    bool valid = scope_expand(names, value->kind == NODE_NULL ? "" : value->text, NULL, &result);
    *text = result.text;
    return valid || locate(names->trouble, value);
}

bool value_keep(scope *names, const node *value, arena *memory, expansion *result)
{
    if (!scope_expand(names, value->text, NULL, result)) {
        return locate(names->trouble, value);
    }
    result->text = arena_keep(memory, strdup(result->text));
    arena_clear(&names->scratch);
    return true;
}

const char *value_base(scope *names, const node *value, const expansion *path, const char **rest)
{
    *rest = path->text;
    char *home = path->is_file_name ? NULL : path_home(path->text, rest);
    if (home) {
        return arena_keep(&names->scratch, home);
    }
    int length = path->is_from_caller || *path->text == '/' ? 0 : path_folder_length(value->file);
    return arena_keep(&names->scratch, strndup(value->file, (size_t)length));
}

bool value_path(scope *names, const node *value, const char **path)
{
    expansion result;
    if (!value) {
        return true;
    }
    if (!scope_expand(names, value->text, NULL, &result)) {
        return locate(names->trouble, value);
    }
    if (*path_name(result.text) == '\0') {
        return mistake(names->trouble, value, "the path \"%s\" names no file", result.text);
    }
    const char *rest = "";
    const char *base = value_base(names, value, &result, &rest);
    *path = arena_keep(&names->scratch, text_format("%s%s", base, rest));
    return true;
}

bool value_count(scope *names, const node *value, const char *what, size_t least, size_t most,
                 size_t *count)
{
    const char *text = "";
    if (!value || !value_text(names, value, &text)) {
        return !value;
    }
    uint64_t stored = 0;
    problem cause = {0};
    bool is_whole = number_store(text, CW_U64, &stored, &cause);
    problem_clear(&cause);
    if (!is_whole || stored < least) {
        return mistake(
            names->trouble, value,
            "%s is \"%s\", but it must be a whole number of at least %zu that fits 64 bits", what,
            text, least);
    }
    if (stored > most) {
        return mistake(names->trouble, value, "%s is %s, but the limit is %zu", what, text, most);
    }
    *count = stored;
    return true;
}

bool value_flag(scope *names, const node *value, bool *flag)
{
    const char *text = "";
    if (!value || !value_text(names, value, &text)) {
        return !value;
    }
    *flag = strcasecmp(text, "true") == 0;
    return *flag || strcasecmp(text, "false") == 0 ||
           mistake(names->trouble, value, "expected true or false, not \"%s\"", text);
}

bool value_choice(scope *names, const node *value, const char *what, const char *const *choices,
                  size_t *choice)
{
    const char *text = "";
    if (!value || !value_text(names, value, &text)) {
        return !value;
    }
    for (size_t i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *choice = i;
            return true;
        }
    }
    phrase list = {""};
    for (size_t i = 0; choices[i]; i++) {
        const char *separator = choices[i + 1] ? ", " : " or ";
        list = phrase_of("%s%s%s", list.text, i ? separator : "", choices[i]);
    }
    return mistake(names->trouble, value, "%s is \"%s\", but it must be %s", what, text, list.text);
}

bool value_type(scope *names, const node *value, cw_type *type)
{
    const char *choices[CW_F64 + 1] = {NULL};
    for (cw_type each = CW_I8; each <= CW_F64; each++) {
        choices[each - CW_I8] = cw_type_name(each);
    }
    size_t choice = 0;
    if (!value || !value_choice(names, value, "the type", choices, &choice)) {
        return !value;
    }
    *type = (cw_type)(CW_I8 + choice);
    return true;
}

bool value_size(scope *names, const node *value, const char *what, cw_size *size)
{
    if (!value) {
        return true;
    }
    size_t rank = node_length(value);
    if (rank < 1 || rank > 3) {
        return mistake(names->trouble, value, "%s has %zu entries, but it must have 1 to 3", what,
                       rank);
    }
    size_t extents[3] = {0};
    for (size_t axis = 0; axis < rank; axis++) {
        if (!value_count(names, node_at(value, axis), what, 0, INT64_MAX, &extents[axis])) {
            return false;
        }
    }
    *size = size_from(extents, rank);
    return true;
}

static void warn_of_remainder(const node *value, const char *result, cw_type type)
{
    phrase place = phrase_of("%u %s", value->line, value->text);
    warn_once(place.text,
              "%s:%u: warning: %s gives the %s %s, as a division of integers drops its remainder; "
              "write one of them as a real, such as 1.0, or use floor(...) if that is meant",
              value->file, value->line, value->text, cw_type_name(type), result);
}

bool value_numbers(scope *names, const node *value, cw_type type, packed_values *values)
{
    if (!value) {
        return true;
    }
    values->count = node_length(value);
    if (values->count < 1 || values->count > 16) {
        return mistake(names->trouble, value, "a vector has 1 to 16 values, not %zu",
                       values->count);
    }
    for (size_t i = 0; i < values->count; i++) {
        const node *each = node_at(value, i);
        expansion result;
        if (!scope_expand(names, each->text, NULL, &result) ||
            !number_store(result.text, type, values->bytes + i * cw_type_bytes(type),
                          names->trouble)) {
            return locate(names->trouble, each);
        }
        if (result.drops_remainder && cwi_is_float(type)) {
            warn_of_remainder(each, result.text, type);
        }
    }
    return true;
}

bool check_new_name(const scope *names, const node *where, const char *name)
{
    if (*name == '\0' || name[name_length(name)] != '\0') {
        return mistake(names->trouble, where,
                       "\"%s\" cannot be used in $(...); a name has letters, digits and _, and "
                       "starts with no digit",
                       name);
    }
    const variable *taken = scope_find(names, name);
    return !taken || taken->gives_way ||
           mistake(
               names->trouble, where,
               "$(%s) would mean two things here; rename the parameter, index, sweep key or column",
               name);
}
