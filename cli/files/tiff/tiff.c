/* TIFF files: pages are z, and samples are channels. A file is read whole or refused. */
#include "files/convert.h"
#include "files/tiff/page.h"
#include "files/tiff/stack.h"
#include "files/tiff/write.h"
#include "support/limit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { TAG_METAMORPH_PLANES = 33629 };

typedef struct reader {
    const format_input *from;
    tiff_handle handle;
    tiff_page first;
    uint64_t *directories; /* where each page is */
    size_t pages;
    char *description;
    tiff_stack stack;
    size_t merged; /* the planes that become the channels of one, or 1 */
    shape stored;
} reader;

static bool is_preview_or_mask(TIFF *tiff)
{
    uint32_t kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    return (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

static bool add_page(reader *state)
{
    TIFF *tiff = state->handle.tiff;
    tiff_page page;
    if (!tiff_page_describe(&state->handle, state->from, &page)) {
        return false;
    }
    if (state->pages == 0) {
        const char *description = NULL;
        TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
        state->description = description ? allocated(strdup(description)) : NULL;
        state->first = page;
    }
    if (!shapes_equal(&page.layout, &state->first.layout)) {
        return refuse_input(state->from,
                            "its pages differ: the first is %s, and page %zu is %s; save each "
                            "series in a file of its own",
                            shape_phrase(&state->first.layout).text, state->pages + 1,
                            shape_phrase(&page.layout).text);
    }
    uint32_t planes = 0;
    void *values = NULL;
    if (TIFFFindField(tiff, TAG_METAMORPH_PLANES, TIFF_ANY) &&
        TIFFGetField(tiff, TAG_METAMORPH_PLANES, &planes, &values) && planes > 1) {
        return refuse_input(state->from,
                            "it is a MetaMorph stack of %u planes in one page; save "
                            "it as a TIFF from ImageJ",
                            planes);
    }
    state->directories = grow(state->directories, state->pages, sizeof *state->directories);
    state->directories[state->pages++] = TIFFCurrentDirOffset(tiff);
    return true;
}

static bool list_pages(reader *state)
{
    TIFF *tiff = state->handle.tiff;
    for (size_t seen = 1;; seen++) {
        if (!is_preview_or_mask(tiff) && !add_page(state)) {
            return false;
        }
        if (TIFFLastDirectory(tiff)) {
            return state->pages ||
                   refuse_input(state->from,
                                "its pages are only previews, as in a camera's raw file");
        }
        if (seen == LIMIT_TIFF_PAGES) {
            return refuse_input(state->from, "it has too many pages; the limit is %d",
                                LIMIT_TIFF_PAGES);
        }
        state->handle.error = (phrase){""};
        if (!TIFFReadDirectory(tiff)) {
            return tiff_refuse(&state->handle, state->from->trouble);
        }
    }
}

/* ImageJ saves a stack of over 4 GiB with one page, whose bytes the other planes follow. */
static bool check_planes(reader *state)
{
    const tiff_page *first = &state->first;
    size_t planes = state->stack.planes;
    if (planes == state->pages) {
        return true;
    }
    if (planes > LIMIT_TIFF_PAGES) {
        return refuse_input(state->from, "it has too many planes; the limit is %d",
                            LIMIT_TIFF_PAGES);
    }
    bool is_plain = !first->is_compressed && !first->is_tiled && !first->is_planar &&
                    !first->has_palette && first->bits % 8 == 0;
    if (state->stack.may_be_contiguous && state->pages == 1 && is_plain &&
        TIFFSetSubDirectory(state->handle.tiff, state->directories[0])) {
        uint64_t bytes = state->from->bytes - TIFFGetStrileOffset(state->handle.tiff, 0);
        return bytes / shape_bytes(&first->layout) >= planes ||
               refuse_input(
                   state->from,
                   "the file is cut short: its description says %zu planes, but it holds %zu",
                   planes, (size_t)bytes / shape_bytes(&first->layout));
    }
    return refuse_input(state->from, "its description says %zu planes, but it has %zu page%s%s",
                        planes, state->pages, plural(state->pages),
                        first->has_palette && state->pages == 1 ? "; try `palette: index`" : "");
}

/* To take channels or times for z would let a filter run across them unnoticed. */
static bool choose_axes(reader *state)
{
    const tiff_stack *stack = &state->stack;
    const load_options *options = state->from->options;
    bool may_merge = state->first.layout.channels == 1 && stack->images == 1 &&
                     stack->channels >= 2 && stack->channels <= 4;
    state->merged = may_merge && options->asked.channels == stack->channels ? stack->channels : 1;
    state->stored = state->first.layout;
    state->stored.channels *= state->merged;
    cw_size *size = &state->stored.size;
    size->z = stack->planes / state->merged;
    size->rank = size->z > 1 ? 3 : 2;
    if (options->reshapes) {
        return true;
    }
    phrase reshape = phrase_of("`reshape: %s`", size_phrase(*size).text);
    if (stack->spans_files) {
        return refuse_input(state->from,
                            "it is one of several files of an OME image; give %s to load its own "
                            "pages",
                            reshape.text);
    }
    int axes = (stack->channels > state->merged) + (stack->slices > 1) + (stack->frames > 1) +
               (stack->images > 1);
    bool channels_suffice = may_merge && state->merged == 1 && axes == 2;
    return axes <= 1 ||
           refuse_input(state->from,
                        "it has more than three axes (channels %zu, slices %zu, frames %zu, images "
                        "%zu); give %s%s for all its planes in order",
                        stack->channels, stack->slices, stack->frames, stack->images,
                        channels_suffice ? phrase_of("`channels: %zu`, or ", stack->channels).text
                                         : "",
                        reshape.text);
}

static bool open_reader(reader *state, const format_input *from)
{
    *state = (reader){.from = from};

    /* Without mapping, so that a file that shrinks is an error and not a signal. */
    return (tiff_open(&state->handle, from->file, from->bytes, "rmc") ||
            tiff_refuse(&state->handle, from->trouble)) &&
           list_pages(state) &&
           tiff_stack_read(state->description, state->pages, state->first.samples, &state->stack,
                           from->trouble) &&
           check_planes(state) && choose_axes(state);
}

static void close_reader(reader *state)
{
    tiff_close(&state->handle);
    free(state->directories);
    free(state->description);
    free(state->stack.plane_of_page);
}

static bool describe_tiff(const format_input *from, shape *stored)
{
    reader state;
    bool valid = open_reader(&state, from);
    *stored = state.stored;
    close_reader(&state);
    return valid;
}

/* The byte of the array at which a plane's first value goes. */
static size_t place_of(const reader *state, size_t plane)
{
    size_t stride = state->stack.channel_stride;
    size_t channel = plane / stride % state->merged;
    size_t z = plane / (stride * state->merged) * stride + plane % stride;
    return z * state->merged * shape_bytes(&state->first.layout) +
           channel * element_bytes(&state->first.layout);
}

static bool read_pages(reader *state, unsigned char *elements)
{
    const format_input *from = state->from;
    const size_t *planes = state->stack.plane_of_page;
    for (size_t i = 0; i < state->pages; i++) {
        tiff_page page;
        if (!(TIFFSetSubDirectory(state->handle.tiff, state->directories[i]) ||
              tiff_refuse(&state->handle, from->trouble)) ||
            !tiff_page_describe(&state->handle, from, &page) ||
            !check_unchanged(from, &state->first.layout, &page.layout) ||
            !tiff_page_read(&state->handle, &page,
                            elements + place_of(state, planes ? planes[i] : i),
                            element_bytes(&state->stored), from->trouble)) {
            return false;
        }
    }
    return true;
}

static bool read_contiguous(reader *state, unsigned char *elements)
{
    const format_input *from = state->from;
    const shape *layout = &state->first.layout;
    off_t start = (off_t)TIFFGetStrileOffset(state->handle.tiff, 0);
    unsigned char *plane = malloc(shape_bytes(layout));
    bool valid = (plane && fseeko(from->file, start, SEEK_SET) == 0) ||
                 fail(from->trouble, OUTCOME_FAILED, "%s", strerror(errno));
    for (size_t i = 0; valid && i < state->stack.planes; i++) {
        valid = read_exactly(from->file, plane, shape_bytes(layout), from->trouble);
        if (valid) {
            tiff_spread(plane, size_count(layout->size), element_bytes(layout),
                        elements + place_of(state, i), element_bytes(&state->stored));
        }
    }
    if (valid && TIFFIsByteSwapped(state->handle.tiff)) {
        swap_bytes(elements, shape_bytes(&state->stored), cw_type_bytes(layout->type));
    }
    free(plane);
    return valid;
}

static bool read_tiff(const format_input *from, const shape *stored, void *elements)
{
    reader state;
    bool valid = open_reader(&state, from) && check_unchanged(from, stored, &state.stored) &&
                 (state.stack.planes == state.pages ? read_pages(&state, elements)
                                                    : read_contiguous(&state, elements));
    close_reader(&state);
    return valid;
}

const file_format format_tiff = {"tiff",        describe_tiff, read_tiff,
                                 tiff_obstacle, tiff_write,    .is_picture = true};
