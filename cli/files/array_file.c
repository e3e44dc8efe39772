/* Opens array files, and holds what they contain against what the job says. */
#include "files/array_file.h"

#include "support/output.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the formats assume a little-endian host");

typedef struct array_contents {
    const file_format *format;
    const shape *layout;
    const void *elements;
} array_contents;

const file_format *format_of_path(const char *path)
{
    static const struct {
        const char *extension;
        const file_format *format;
    } known[] = {
        {".npy", &format_npy}, {".png", &format_png}, {".raw", &format_raw}, {".bin", &format_raw}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcasecmp(path_extension(path), known[i].extension) == 0) {
            return known[i].format;
        }
    }
    return NULL;
}

bool read_exactly(FILE *file, void *to, size_t bytes, problem *trouble)
{
    return bytes == 0 || fread(to, 1, bytes, file) == bytes ||
           fail(trouble, OUTCOME_MISTAKE, "%s",
                ferror(file) ? strerror(errno) : "the file is cut short");
}

/* Without O_NONBLOCK, opening a pipe would wait for a writer before it could be refused. */
static FILE *open_input(const char *path, uint64_t *bytes, problem *trouble)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        problem_record(trouble, OUTCOME_MISTAKE, "%s", strerror(errno));
    } else if (!S_ISREG(status.st_mode)) {
        problem_record(trouble, OUTCOME_MISTAKE, "it is not a regular file");
    } else {
        *bytes = (uint64_t)status.st_size;
        return allocated(fdopen(descriptor, "rb"));
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    return NULL;
}

static bool check_agreement(const shape *asked, const shape *found, problem *trouble)
{
    if (asked->type && asked->type != found->type) {
        return fail(trouble, OUTCOME_MISTAKE, "it holds %s, but the job says %s",
                    cw_type_name(found->type), cw_type_name(asked->type));
    }
    if (asked->size.rank && !sizes_equal(asked->size, found->size)) {
        bool has_extra_axis = found->size.rank == asked->size.rank + 1 && found->size.x <= 4;
        return fail(trouble, OUTCOME_MISTAKE, "its size is %s, but the job says %s%s",
                    size_phrase(found->size).text, size_phrase(asked->size).text,
                    has_extra_axis ? "; give `channels` if its last axis holds channels" : "");
    }
    return shape_check(found, trouble);
}

/* Describes the file and, given somewhere to put them, reads its elements. */
static bool load(const char *path, const file_format *format, const shape *asked, shape *found,
                 void *elements, problem *trouble)
{
    uint64_t bytes = 0;
    FILE *file = open_input(path, &bytes, trouble);
    bool loaded = file && format->describe(file, bytes, asked, found, trouble) &&
                  check_agreement(asked, found, trouble);
    if (loaded && elements) {
        rewind(file);
        loaded = format->read(file, found, elements, trouble);
    }
    if (file) {
        fclose(file);
    }
    if (!loaded) {
        problem_prefix(trouble, "cannot load %s", path);
    }
    return loaded;
}

bool array_file_describe(const char *path, const file_format *format, const shape *asked,
                         shape *found, problem *trouble)
{
    return load(path, format, asked, found, NULL, trouble);
}

bool array_file_read(const char *path, const file_format *format, const shape *layout,
                     void *elements, problem *trouble)
{
    /* The file may have been replaced since it was described. */
    shape found;
    return load(path, format, layout, &found, elements, trouble);
}

static bool write_array(FILE *file, const void *contents, problem *trouble)
{
    (void)trouble;
    const array_contents *array = contents;
    return array->format->write(file, array->layout, array->elements);
}

bool array_file_write(const char *path, const file_format *format, const shape *layout,
                      const void *elements, uint64_t *stamp, problem *trouble)
{
    output request = {path, write_array, .contents = &(array_contents){format, layout, elements}};
    bool written = output_store(&request, trouble);
    *stamp = request.stamp;
    return written;
}
