/* The state of an item that is in a loop, as a file that holds nothing of any device.
 *
 * After the version line and the key come blocks, each with its size before it and its checksum
 * after: the position, the log of files, and one for each data, which is empty if that still has
 * its starting contents. */
#include "checkpoint/checkpoint.h"

#include "items/file_tasks.h"
#include "support/digest.h"
#include "support/output.h"
#include "support/path.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_NAME "clweave-checkpoint "
#define VERSION_LINE FORMAT_NAME "1\n"

enum { SLAB_BYTES = 4 << 20 };

typedef struct contents {
    const checkpoint *file;
    const item *subject;
    const item_position *position;
    const binding *bindings;
    const file_log *log;
} contents;

char *checkpoint_path(item *subject, const char *fallback)
{
    const char *first = item_first_output(subject);
    if (first && !path_is_special(first)) {
        return path_of_records(first, ".checkpoint");
    }

    /* Not by the key, so that another job's checkpoint is found and refused. */
    uint64_t name = DIGEST_START;
    for (const variable *each = subject->names.variables; each; each = each->outer) {
        if (each->kind == VARIABLE_OF_ITEM) {
            char *place = each->is_input ? path_resolve(each->value.text) : NULL;
            name = digest_text(name, place ? place : each->value.text);
            free(place);
        }
    }
    return path_of_records(path_is_special(fallback) ? path_name(fallback) : fallback,
                           phrase_of("-%016" PRIx64 ".checkpoint", name).text);
}

static bool write_block(FILE *file, const void *bytes, uint64_t size)
{
    uint64_t sum = checksum(DIGEST_START, bytes, size);
    return fwrite(&size, sizeof size, 1, file) == 1 &&
           (size == 0 || fwrite(bytes, size, 1, file) == 1) &&
           fwrite(&sum, sizeof sum, 1, file) == 1;
}

/* Writes the data to the file, or with CW_WRITE reads it from there, and gives its checksum. It is
 * mapped a slab at a time, as it may be larger than the host's memory. */
static bool move_data(FILE *file, cw_data *data, const shape *layout, cw_mode mode, uint64_t *sum,
                      problem *trouble)
{
    cw_box slab = {layout->size.rank, .extent = {layout->size.x, layout->size.y, layout->size.z}};
    size_t axis = slab.rank - 1;
    size_t layers = slab.extent[axis];
    size_t layer_bytes = shape_bytes(layout) / layers;
    size_t step = larger(SLAB_BYTES / layer_bytes / sizeof *sum, 1) * sizeof *sum;
    *sum = digest_number(DIGEST_START, shape_bytes(layout));
    bool moved = true;
    for (; moved && slab.origin[axis] < layers; slab.origin[axis] += step) {
        slab.extent[axis] = smaller(step, layers - slab.origin[axis]);
        size_t bytes = slab.extent[axis] * layer_bytes;
        cw_view view;
        cw_status status = cw_data_map(data, slab, mode, &view);
        if (status != CW_OK) {
            return fail_with_status(trouble, status, cw_data_error(data));
        }
        moved = (mode == CW_READ ? fwrite(view.pointer, bytes, 1, file)
                                 : fread(view.pointer, bytes, 1, file)) == 1;
        int cause = errno;
        *sum = moved ? checksum_more(*sum, view.pointer, bytes) : 0;
        cw_data_unmap(&view);
        errno = cause;
    }
    return moved;
}

static bool write_data(FILE *file, const shape *layout, const binding *bound, problem *trouble)
{
    uint64_t size = bound->was_written ? shape_bytes(layout) : 0;
    uint64_t sum = 0;
    if (size == 0) {
        return write_block(file, NULL, 0);
    }
    return fwrite(&size, sizeof size, 1, file) == 1 &&
           move_data(file, bound->data, layout, CW_READ, &sum, trouble) &&
           fwrite(&sum, sizeof sum, 1, file) == 1;
}

static bool write_state(FILE *file, const void *argument, problem *trouble)
{
    const contents *state = argument;
    char *log = NULL;
    size_t log_size = 0;
    FILE *text = allocated(open_memstream(&log, &log_size));
    file_log_write(state->log, text);
    allocated(fclose(text) == 0 ? log : NULL);
    bool written =
        fputs(VERSION_LINE, file) != EOF &&
        write_block(file, &state->file->key, sizeof state->file->key) &&
        write_block(file, state->position->loops, state->position->depth * sizeof(loop_position)) &&
        write_block(file, log, log_size);
    free(log);
    for (size_t i = 0; written && i < state->subject->array_count; i++) {
        written = write_data(file, &state->subject->arrays[i].layout, &state->bindings[i], trouble);
    }
    return written;
}

bool checkpoint_store(checkpoint *file, item *subject, const item_position *position,
                      const binding *bindings, file_log *log)
{
    output request = {file->path, write_state, &(contents){file, subject, position, bindings, log},
                      .is_durable = true};
    bool stored =
        file_log_make_durable(log, &subject->trouble) && output_store(&request, &subject->trouble);
    file->may_exist |= stored;
    return stored;
}

typedef struct reader {
    FILE *file;
    uint64_t bytes;
    problem *trouble;
} reader;

static bool refuse_damage(const reader *from)
{
    return fail(from->trouble, OUTCOME_MISTAKE, "it is damaged");
}

static bool read_size(const reader *from, uint64_t most, uint64_t *size)
{
    return (fread(size, sizeof *size, 1, from->file) == 1 && *size <= smaller(most, from->bytes)) ||
           refuse_damage(from);
}

static bool read_rest(const reader *from, void *bytes, uint64_t size)
{
    uint64_t sum = 0;
    return ((size == 0 || fread(bytes, size, 1, from->file) == 1) &&
            fread(&sum, sizeof sum, 1, from->file) == 1 &&
            sum == checksum(DIGEST_START, bytes, size)) ||
           refuse_damage(from);
}

static bool read_start(const reader *from, uint64_t wanted, item_position *position)
{
    char line[sizeof VERSION_LINE] = "";
    if (!fgets(line, sizeof line, from->file) || strcmp(line, VERSION_LINE) != 0) {
        return strncmp(line, FORMAT_NAME, strlen(FORMAT_NAME)) == 0
                   ? fail(from->trouble, OUTCOME_MISTAKE,
                          "its format is not version 1, which clweave %s reads", cw_version())
                   : refuse_damage(from);
    }
    uint64_t size = 0;
    uint64_t key = 0;
    if (!read_size(from, sizeof key, &size) || !read_rest(from, &key, size)) {
        return false;
    }
    if (key != wanted) {
        return fail(from->trouble, OUTCOME_MISTAKE,
                    "it is of another job, or of other parameters, kernels or inputs");
    }
    bool valid =
        read_size(from, sizeof position->loops, &size) && read_rest(from, position->loops, size);
    position->depth = valid ? size / sizeof(loop_position) : 0;
    return valid;
}

/* Saved files are not compared: the passes after the checkpoint may have written them again. */
static bool read_log(const reader *from, file_log *log)
{
    uint64_t size = 0;
    if (!read_size(from, from->bytes, &size)) {
        return false;
    }
    char *text = allocate(size, 1);
    bool valid =
        read_rest(from, text, size) && (file_log_parse(log, text, size) || refuse_damage(from));
    free(text);
    const char *changed = valid ? file_log_find_change(log, false) : NULL;
    return valid &&
           (!changed || fail(from->trouble, OUTCOME_MISTAKE, "its input %s has changed", changed));
}

static void warn_of_missing(const file_log *log)
{
    for (size_t i = 0; i < log->count; i++) {
        if (log->files[i]->is_saved && access(log->files[i]->path, F_OK) != 0) {
            say("clweave: warning: %s was saved before the checkpoint and is gone; it is not saved "
                "again",
                log->files[i]->path);
            return;
        }
    }
}

static bool read_data(const reader *from, const array *data, binding *bound)
{
    uint64_t size = 0;
    if (!read_size(from, from->bytes, &size)) {
        return false;
    }
    bound->was_written = size > 0;
    if (size == 0) {
        return read_rest(from, NULL, 0);
    }
    uint64_t sum = 0;
    uint64_t stored = 0;
    return (size == shape_bytes(&data->layout) &&
            move_data(from->file, bound->data, &data->layout, CW_WRITE, &sum, from->trouble) &&
            fread(&stored, sizeof stored, 1, from->file) == 1 && stored == sum) ||
           refuse_damage(from);
}

bool checkpoint_restore(const checkpoint *file, item *subject, item_position *position,
                        binding *bindings, file_log *log)
{
    if (access(file->path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)) {
        return true;
    }
    reader from = {.trouble = &subject->trouble};
    from.file = path_open_input(file->path, &from.bytes, from.trouble);
    bool valid = from.file && read_start(&from, file->key, position) && read_log(&from, log);
    for (size_t i = 0; valid && i < subject->array_count; i++) {
        valid = read_data(&from, &subject->arrays[i], &bindings[i]);
    }
    if (from.file) {
        fclose(from.file);
    }
    if (valid) {
        warn_of_missing(log);
    } else {
        problem_prefix(from.trouble, "cannot continue from the checkpoint %s", file->path);
        problem_append(from.trouble, "; to start again, delete it or leave out --resume");
    }
    return valid;
}
