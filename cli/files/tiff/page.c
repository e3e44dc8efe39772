/* One page of a TIFF: what its tags say, and its pixels. Strips are taken as tiles of full width.
 */
#include "files/tiff/page.h"

#include "support/limit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static size_t short_tag(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static size_t long_tag(TIFF *tiff, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static bool read_type(TIFF *tiff, const format_input *from, tiff_page *page)
{
    size_t format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT);
    bool is_complex = format == SAMPLEFORMAT_COMPLEXIEEEFP && page->samples == 1;
    const char *kind = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID ? "u"
                       : format == SAMPLEFORMAT_INT                               ? "i"
                       : format == SAMPLEFORMAT_IEEEFP || is_complex              ? "f"
                                                                                  : "complex";
    size_t bits = is_complex ? page->bits / 2 : page->bits;
    if (*kind == 'u' && bits < 16) {
        bits = bits <= 8 ? 8 : 16;
    }
    page->layout.type = type_named(phrase_of("%s%zu", kind, bits).text);
    page->layout.channels = is_complex ? 2 : page->samples;
    if (page->layout.type == CW_RECORD || page->bits == 0 || (is_complex && bits < 32)) {
        return refuse_input(
            from,
            "its samples are %s%zu; supported are integers of 8, 16, 32 or 64 bits, "
            "unsigned ones of fewer than 16, and floats of 16, 32 or 64",
            kind, page->bits);
    }
    return (page->samples >= 1 && page->samples <= 4) ||
           refuse_input(from,
                        "it has %zu samples a pixel, and data at most 4 channels; save the samples "
                        "as pages",
                        page->samples);
}

static bool read_colours(TIFF *tiff, const format_input *from, tiff_page *page)
{
    uint16_t scheme = (uint16_t)short_tag(tiff, TIFFTAG_COMPRESSION);
    size_t photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC);
    page->is_compressed = scheme != COMPRESSION_NONE;
    if (!TIFFIsCODECConfigured(scheme)) {
        return refuse_input(from,
                            "libtiff cannot decode its compression, number %u; save it with "
                            "Deflate or LZW",
                            scheme);
    }
    if (photometric == PHOTOMETRIC_YCBCR) {
        return (scheme == COMPRESSION_JPEG && !page->is_planar &&
                TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB)) ||
               refuse_input(from, "its colours are YCbCr; save it as RGB");
    }
    if (photometric == PHOTOMETRIC_LOGL || photometric == PHOTOMETRIC_LOGLUV) {
        return refuse_input(from, "its values are logarithmic; save it as floats");
    }
    if (photometric == PHOTOMETRIC_PALETTE && !from->options->wants_indices) {
        if (page->samples != 1 || page->layout.type != CW_U8) {
            return refuse_input(from, "only a palette of up to 8 bits, with no alpha, gives "
                                      "colours; give `palette: index` for its indices");
        }
        page->has_palette = true;
        page->layout.channels = 3;
    }
    size_t asked = from->options->asked.channels;
    bool is_rgb_or_grey = photometric <= PHOTOMETRIC_PALETTE || page->samples == 1;
    return is_rgb_or_grey || !asked || asked == page->layout.channels ||
           refuse_input(from, "its %zu channels are not RGB, so they cannot become %zu",
                        page->samples, asked);
}

static size_t block_row_bytes(const tiff_page *page)
{
    return (page->block_width * (page->is_planar ? 1 : page->samples) * page->bits + 7) / 8;
}

/* A few bytes must not be able to claim terabytes of memory. */
static bool check_blocks(const tiff_handle *handle, const format_input *from, const tiff_page *page)
{
    TIFF *tiff = handle->tiff;
    size_t row_bytes = block_row_bytes(page);
    if (row_bytes == 0 || page->block_height == 0 || size_count(page->layout.size) == 0) {
        return refuse_input(from, "the TIFF is damaged: a page or its tiles have no size");
    }
    if (page->is_tiled && page->block_height > LIMIT_TIFF_BLOCK_BYTES / row_bytes) {
        return refuse_input(from, "its tiles are too large; the limit is %s each",
                            bytes_phrase(LIMIT_TIFF_BLOCK_BYTES).text);
    }
    uint64_t stored = 0;
    uint32_t count = page->is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t offset = TIFFGetStrileOffset(tiff, i);
        uint64_t bytes = TIFFGetStrileByteCount(tiff, i);
        if (bytes == 0 || offset == 0 || offset > from->bytes || bytes > from->bytes - offset) {
            return refuse_input(from, "the file is cut short or sparse: %s %u of a page is missing",
                                page->is_tiled ? "tile" : "strip", i);
        }
        stored += bytes;
    }
    size_t packed = size_count(page->layout.size) * page->samples * page->bits / 8;
    return packed / (page->is_compressed ? LIMIT_TIFF_RATIO : 1) <= stored ||
           refuse_input(from, "the file is cut short: it is too small for %s",
                        shape_phrase(&page->layout).text);
}

bool tiff_page_describe(tiff_handle *handle, const format_input *from, tiff_page *page)
{
    TIFF *tiff = handle->tiff;
    cw_size size =
        cw_size2(long_tag(tiff, TIFFTAG_IMAGEWIDTH), long_tag(tiff, TIFFTAG_IMAGELENGTH));
    bool is_tiled = TIFFIsTiled(tiff);
    *page = (tiff_page){
        .layout.size = size,
        .samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL),
        .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE),
        .is_tiled = is_tiled,
        .block_width = is_tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH) : size.x,
        .block_height = is_tiled ? long_tag(tiff, TIFFTAG_TILELENGTH)
                                 : smaller(long_tag(tiff, TIFFTAG_ROWSPERSTRIP), size.y),
    };
    page->is_planar =
        page->samples > 1 && short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    if (long_tag(tiff, TIFFTAG_IMAGEDEPTH) > 1) {
        return refuse_input(from, "it holds a volume in one page; save each plane as a page");
    }
    return read_type(tiff, from, page) && read_colours(tiff, from, page) &&
           shape_check(&page->layout, from->trouble) && check_blocks(handle, from, page);
}

void tiff_spread(const unsigned char *from, size_t count, size_t bytes, unsigned char *to,
                 size_t step)
{
    if (step == bytes) {
        memcpy(to, from, count * bytes);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * step, from + i * bytes, bytes);
    }
}

/* Samples of an odd width are packed with the highest bit first, in either byte order. */
static void unpack(const unsigned char *from, size_t count, size_t bits, unsigned char *to)
{
    uint32_t window = 0;
    size_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        for (; filled < bits; filled += 8) {
            window = window << 8 | *from++;
        }
        filled -= bits;
        uint32_t value = window >> filled & ((1U << bits) - 1);
        *to++ = (unsigned char)value;
        if (bits > 8) {
            *to++ = (unsigned char)(value >> 8);
        }
    }
}

static void colour_in(TIFF *tiff, const tiff_page *page, unsigned char *pixels, size_t step)
{
    uint16_t *ramps[3] = {NULL};
    TIFFGetField(tiff, TIFFTAG_COLORMAP, &ramps[0], &ramps[1], &ramps[2]);
    for (size_t left = size_count(page->layout.size); left > 0; left--, pixels += step) {
        size_t index = pixels[0];
        for (size_t channel = 0; channel < 3; channel++) {
            pixels[channel] = (unsigned char)(ramps[channel] ? ramps[channel][index] >> 8 : 0);
        }
    }
}

/* Where the strips or tiles of a page go. */
typedef struct destination {
    unsigned char *pixels;
    size_t step;
    size_t value_bytes;      /* of what a block has for one pixel, once unpacked */
    unsigned char *block;    /* NULL if strips are decoded in place */
    unsigned char *unpacked; /* one row */
} destination;

static bool read_block(TIFF *tiff, const tiff_page *page, const destination *to, size_t x, size_t y,
                       uint16_t plane)
{
    cw_size size = page->layout.size;
    size_t rows = smaller(page->block_height, size.y - y);
    size_t columns = smaller(page->block_width, size.x - x);
    size_t row_bytes = block_row_bytes(page);
    unsigned char *corner = to->pixels + (y * size.x + x) * to->step + plane * to->value_bytes;
    unsigned char *block = to->block ? to->block : corner;
    tmsize_t bytes = (tmsize_t)(row_bytes * (page->is_tiled ? page->block_height : rows));
    tmsize_t decoded =
        page->is_tiled
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, (uint32_t)x, (uint32_t)y, 0, plane),
                                  block, bytes)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, (uint32_t)y, plane), block, bytes);
    for (size_t row = 0; decoded == bytes && to->block && row < rows; row++) {
        const unsigned char *values = block + row * row_bytes;
        if (page->bits % 8) {
            unpack(values, columns * (page->is_planar ? 1 : page->samples), page->bits,
                   to->unpacked);
            values = to->unpacked;
        }
        tiff_spread(values, columns, to->value_bytes, corner + row * size.x * to->step, to->step);
    }
    return decoded == bytes;
}

static bool read_blocks(const tiff_handle *handle, const tiff_page *page, const destination *to)
{
    for (size_t plane = 0; plane < (page->is_planar ? page->samples : 1); plane++) {
        for (size_t y = 0; y < page->layout.size.y; y += page->block_height) {
            for (size_t x = 0; x < page->layout.size.x; x += page->block_width) {
                if (!read_block(handle->tiff, page, to, x, y, (uint16_t)plane) ||
                    *handle->error.text) {
                    return false;
                }
            }
        }
    }
    return true;
}

bool tiff_page_read(tiff_handle *handle, const tiff_page *page, unsigned char *pixels, size_t step,
                    problem *trouble)
{
    destination to = {
        .pixels = pixels,
        .step = step,
        .value_bytes = (page->bits + 7) / 8 * (page->is_planar ? 1 : page->samples),
    };
    bool is_in_place = !page->is_tiled && page->bits % 8 == 0 && to.value_bytes == step;
    if (!is_in_place) {
        to.block = calloc(page->block_height, block_row_bytes(page));
        to.unpacked = calloc(smaller(page->block_width, page->layout.size.x), to.value_bytes);
    }

    /* What libtiff said of tags that it then ignored has no bearing on the pixels. */
    handle->error = (phrase){""};
    bool valid = (is_in_place || (to.block && to.unpacked) ||
                  fail(trouble, OUTCOME_FAILED, "%s", strerror(errno))) &&
                 (read_blocks(handle, page, &to) || tiff_refuse(handle, trouble));
    if (valid && page->has_palette) {
        colour_in(handle->tiff, page, pixels, step);
    }
    free(to.block);
    free(to.unpacked);
    return valid;
}
