/* PNG files, as their stored samples: no gamma or colour profile is applied.
 *
 * libpng leaves a failed call by longjmp, so each function that sets the jump only calls one that
 * does the work, and holds nothing that changes in between. */
#include "files/array_file.h"
#include "support/limit.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum {
    BEST_DEFLATE_RATIO = 1032,
    /* Encoding bounds most image batches, and zlib's slower levels save little on photographs. */
    COMPRESSION_LEVEL = 3
};

typedef struct decoder {
    png_structp png;
    png_infop info;
    FILE *file;
    problem *trouble;
    shape stored;
    const shape *layout; /* to decode as; NULL for the header alone */
    unsigned char *pixels;
    unsigned char *colours; /* the whole image, on its way to grey */
} decoder;

static void on_error(png_structp png, png_const_charp message)
{
    problem *trouble = png_get_error_ptr(png);
    if (trouble) {
        problem_record(trouble, OUTCOME_MISTAKE, "the PNG is damaged: %s", message);
    }
    png_longjmp(png, 1);
}

/* Warnings are about metadata, which is not used. */
static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static void read_bytes(png_structp png, png_bytep to, size_t bytes)
{
    decoder *from = png_get_io_ptr(png);
    if (!read_exactly(from->file, to, bytes, from->trouble)) {
        png_longjmp(png, 1);
    }
}

static bool read_signature(decoder *from)
{
    unsigned char signature[8] = {0};
    size_t count = fread(signature, 1, sizeof signature, from->file);
    if (count == 0) {
        return fail(from->trouble, OUTCOME_MISTAKE, "the file is empty");
    }
    png_set_sig_bytes(from->png, sizeof signature);
    return png_sig_cmp(signature, 0, count) == 0 ||
           fail(from->trouble, OUTCOME_MISTAKE, "it is not a PNG file%s",
                memcmp(signature, "\xff\xd8\xff", 3) == 0 ? " but a JPEG" : "");
}

static bool read_header(decoder *from)
{
    if (!read_signature(from)) {
        return false;
    }
    png_set_read_fn(from->png, from, read_bytes);
    png_set_user_limits(from->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(from->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(from->png, from->info);
    from->stored = (shape){
        .type = png_get_bit_depth(from->png, from->info) == 16 ? CW_U16 : CW_U8,
        .size = cw_size2(png_get_image_width(from->png, from->info),
                         png_get_image_height(from->png, from->info)),
        .channels = png_get_channels(from->png, from->info),
    };
    if (png_get_color_type(from->png, from->info) == PNG_COLOR_TYPE_PALETTE) {
        from->stored.channels = png_get_valid(from->png, from->info, PNG_INFO_tRNS) ? 4 : 3;
    }
    return larger(from->stored.size.x, from->stored.size.y) <= LIMIT_PNG_SIDE ||
           fail(from->trouble, OUTCOME_MISTAKE, "its size is %s; the limit is %d pixels a side",
                size_phrase(from->stored.size).text, LIMIT_PNG_SIDE);
}

static void read_rows(decoder *from, const shape *layout, unsigned char *pixels)
{
    png_set_expand(from->png);
    png_set_swap(from->png);
    if (layout->channels >= 3) {
        png_set_gray_to_rgb(from->png);
    }
    if (layout->channels % 2 == 0) {
        png_set_add_alpha(from->png, UINT16_MAX, PNG_FILLER_AFTER);
    } else {
        png_set_strip_alpha(from->png);
    }
    int passes = png_set_interlace_handling(from->png);
    png_read_update_info(from->png, from->info);
    size_t row_bytes = layout->size.x * element_bytes(layout);
    if (png_get_rowbytes(from->png, from->info) != row_bytes) {
        png_error(from->png, "its rows do not have the expected length");
    }
    for (int pass = 0; pass < passes; pass++) {
        for (size_t y = 0; y < layout->size.y; y++) {
            png_read_row(from->png, pixels + y * row_bytes, NULL);
        }
    }
    png_read_end(from->png, NULL);
}

/* By the weights of ITU-R BT.601, in 16-bit fixed point. libpng's own conversion would let a gamma
 * chunk change the result. */
static void make_grey(const unsigned char *colours, const shape *layout, unsigned char *pixels)
{
    size_t unit = cw_type_bytes(layout->type);
    for (size_t i = 0; i < layout->size.x * layout->size.y; i++) {
        uint32_t samples[4] = {0};
        for (size_t channel = 0; channel < layout->channels + 2; channel++, colours += unit) {
            memcpy(&samples[channel], colours, unit);
        }
        samples[2] = (19595 * samples[0] + 38470 * samples[1] + 7471 * samples[2] + 32768) >> 16;
        for (size_t channel = 0; channel < layout->channels; channel++, pixels += unit) {
            memcpy(pixels, &samples[2 + channel], unit);
        }
    }
}

static bool read_pixels(decoder *from, const shape *layout, unsigned char *pixels)
{
    if (from->stored.type != layout->type || !sizes_equal(from->stored.size, layout->size)) {
        return fail(from->trouble, OUTCOME_MISTAKE, "the file changed while it was read");
    }
    if (from->stored.channels < 3 || layout->channels >= 3) {
        read_rows(from, layout, pixels);
        return true;
    }
    shape coloured = {layout->type, layout->size, layout->channels + 2};
    from->colours = malloc(shape_bytes(&coloured));
    if (!from->colours) {
        return fail(from->trouble, OUTCOME_FAILED, "%s", strerror(errno));
    }
    read_rows(from, &coloured, from->colours);
    make_grey(from->colours, layout, pixels);
    return true;
}

static bool decode(decoder *from)
{
    from->png = allocated(
        png_create_read_struct(PNG_LIBPNG_VER_STRING, from->trouble, on_error, on_warning));
    from->info = allocated(png_create_info_struct(from->png));
    if (setjmp(png_jmpbuf(from->png))) {
        return false;
    }
    return read_header(from) && (!from->layout || read_pixels(from, from->layout, from->pixels));
}

static bool describe_png(FILE *file, uint64_t file_bytes, const shape *asked, shape *found,
                         problem *trouble)
{
    decoder from = {.file = file, .trouble = trouble};
    bool valid = decode(&from);
    *found = from.stored;
    found->channels = asked->channels ? asked->channels : found->channels;

    /* A few bytes must not be able to claim terabytes of memory. */
    size_t packed_bytes = valid ? png_get_rowbytes(from.png, from.info) * found->size.y : 0;
    png_destroy_read_struct(&from.png, &from.info, NULL);
    return valid && (packed_bytes / BEST_DEFLATE_RATIO <= file_bytes ||
                     fail(trouble, OUTCOME_MISTAKE, "the file is cut short: it is too small for %s",
                          shape_phrase(&from.stored).text));
}

static bool read_png(FILE *file, const shape *layout, void *elements, problem *trouble)
{
    decoder from = {.file = file, .trouble = trouble, .layout = layout, .pixels = elements};
    bool valid = decode(&from);
    png_destroy_read_struct(&from.png, &from.info, NULL);
    free(from.colours);
    return valid;
}

static const char *obstacle_to_png(const shape *layout)
{
    if (layout->type != CW_U8 && layout->type != CW_U16) {
        return "a PNG holds only u8 or u16";
    }
    if (layout->size.rank != 2) {
        return "a PNG has two dimensions";
    }
    if (shape_bytes(layout) == 0 || larger(layout->size.x, layout->size.y) > LIMIT_PNG_SIDE) {
        return "a PNG has 1 to 1000000 pixels a side";
    }
    return NULL;
}

static void write_rows(png_structp png, png_infop info, const shape *layout,
                       const unsigned char *pixels)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_compression_level(png, COMPRESSION_LEVEL);
    png_set_IHDR(png, info, (png_uint_32)layout->size.x, (png_uint_32)layout->size.y,
                 layout->type == CW_U16 ? 16 : 8, colour_types[layout->channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_swap(png);
    for (size_t y = 0; y < layout->size.y; y++) {
        png_write_row(png, pixels + y * layout->size.x * element_bytes(layout));
    }
    png_write_end(png, NULL);
}

static bool encode(png_structp png, png_infop info, const shape *layout, const void *elements)
{
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    write_rows(png, info, layout, elements);
    return true;
}

static bool write_png(FILE *file, const shape *layout, const void *elements)
{
    png_structp png =
        allocated(png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning));
    png_infop info = allocated(png_create_info_struct(png));
    png_init_io(png, file);
    bool written = encode(png, info, layout, elements);
    png_destroy_write_struct(&png, &info);
    return written;
}

const file_format format_png = {"png", describe_png, read_png, obstacle_to_png, write_png};
