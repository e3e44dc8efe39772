/* The keys that say which file is loaded or saved, and how. */
#include "items/file_keys.h"

#include "files/identify.h"
#include "support/path.h"

#include <string.h>

const node *file_key(file_keys keys, const char *name)
{
    const node *own = node_get(keys.task, name);
    return own ? own : node_get(keys.data, name);
}

static bool read_format(scope *names, const node *value, const file_format **format)
{
    static const char *const choices[] = {"raw", "npy", "png", "tiff", "jpeg", NULL};
    static const file_format *const formats[] = {&format_raw,  &format_npy,  &format_png,
                                                 &format_tiff, &format_jpeg, NULL};
    size_t choice = COUNT_OF(formats) - 1;
    bool valid = value_choice(names, value, "the format", choices, &choice);
    *format = formats[choice];
    return valid;
}

/* Release 0.1 did not know the extensions of TIFF and JPEG, so `format` still decides for those,
 * unless it is there for the data's other file. */
static bool choose_format(scope *names, file_keys keys, const char *path, const char *other,
                          bool is_saved, const file_format **format)
{
    const file_format *given = NULL;
    if (!read_format(names, file_key(keys, "format"), &given)) {
        return false;
    }
    *format = format_of_path(path);
    bool is_for_this = keys.task ? node_find(keys.task, "format") != NULL
                                 : !other || format_of_path(other) ||
                                       (!is_saved && strchr(path_extension(other), '$'));
    bool may_yield = *format == &format_tiff || *format == &format_jpeg;
    if (given && given != *format && may_yield && is_for_this) {
        const node *key = file_key(keys, "format");
        warn_once(phrase_of("format %u", key->line).text,
                  "%s:%u: warning: `format` makes %s %s; leave it out for %s", key->file, key->line,
                  path, given->name, (*format)->name);
        *format = given;
    }
    *format = *format ? *format : given;
    return *format || refuse_extension(path, is_saved, names->trouble);
}

bool file_keys_read_input(scope *names, file_keys keys, const char *other, input_file *file)
{
    static const char *const palettes[] = {"color", "index", NULL};
    load_options *options = &file->options;
    *options = (load_options){.reshapes = file_key(keys, "reshape") != NULL};
    size_t palette = 0;
    if (!choose_format(names, keys, file->path, other, false, &file->format) ||
        !value_type(names, file_key(keys, "convert"), &options->convert) ||
        !value_choice(names, file_key(keys, "palette"), "`palette`", palettes, &palette) ||
        !value_count(names, file_key(keys, "offset"), "`offset`", 0, INT64_MAX, &options->offset)) {
        return false;
    }
    options->wants_indices = palette == 1;
    const node *offset = node_get(keys.task ? keys.task : keys.data, "offset");
    return !offset || file->format == &format_raw ||
           mistake(names->trouble, offset, "`offset` is for raw files, and %s is read as %s",
                   file->path, file->format->name);
}

bool file_keys_read_output(scope *names, file_keys keys, const char *other, output_file *file)
{
    static const char *const compressions[] = {"none", "deflate", "lzw", NULL};
    size_t chosen = COMPRESS_NONE;
    file->options = (save_options){0};
    bool valid =
        choose_format(names, keys, file->path, other, true, &file->format) &&
        value_count(names, file_key(keys, "quality"), "`quality`", 1, 100,
                    &file->options.quality) &&
        value_choice(names, file_key(keys, "compression"), "`compression`", compressions, &chosen);
    file->options.compression = (compression)chosen;
    return valid;
}

bool file_keys_check_output(scope *names, const node *where, const char *name,
                            const output_file *file, const format_output *array)
{
    const char *obstacle = array_file_obstacle(file, array);
    return !obstacle ||
           mistake(names->trouble, where, "%s\"%s\" is %s%s, but %s; save it as .npy",
                   array->layers ? "the stack of " : "", name, shape_phrase(&array->layout).text,
                   array->has_fourth_axis ? " in four axes" : "", obstacle);
}

bool file_keys_check_format(scope *names, const node *keys, const file_format *input,
                            const file_format *output)
{
    const node *value = node_get(keys, "format");
    const file_format *given = NULL;
    return read_format(names, value, &given) &&
           (!given || given == input || given == output ||
            mistake(names->trouble, value,
                    "`format: %s` applies to no file here; it is for other extensions than .npy, "
                    ".png, .raw and .bin",
                    given->name));
}
