/* PNG files, as their stored samples: no gamma or colour profile is applied.
 *
 * libpng leaves a failed call by longjmp, so each function that sets the jump only calls one that
 * does the work, and holds nothing that changes in between. */
#include "files/format.h"
#include "support/limit.h"

#include <png.h>

enum {
    BEST_DEFLATE_RATIO = 1032,
    /* Encoding bounds most image batches, and zlib's slower levels save little on photographs. */
    COMPRESSION_LEVEL = 3
};

typedef struct decoder {
    png_structp png;
    png_infop info;
    const format_input *input;
    shape stored;
    bool keeps_indices;
    const shape *described; /* NULL for the header alone */
    unsigned char *pixels;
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
    if (!read_exactly(from->input->file, to, bytes, from->input->trouble)) {
        png_longjmp(png, 1);
    }
}

/* libpng adds and drops alpha, as it knows the colour that is marked as transparent. It is not
 * asked for grey, as it would let a gamma chunk change the result. */
static size_t channels_to_decode(size_t stored, size_t asked)
{
    return asked == 0 ? stored : stored >= 3 && asked < 3 ? asked + 2 : asked;
}

static bool read_header(decoder *from)
{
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
    const load_options *options = from->input->options;
    if (png_get_color_type(from->png, from->info) == PNG_COLOR_TYPE_PALETTE) {
        from->keeps_indices = options->wants_indices;
        from->stored.channels = png_get_valid(from->png, from->info, PNG_INFO_tRNS) ? 4 : 3;
    }
    from->stored.channels =
        from->keeps_indices ? 1
                            : channels_to_decode(from->stored.channels, options->asked.channels);
    return larger(from->stored.size.x, from->stored.size.y) <= LIMIT_PNG_SIDE ||
           refuse_input(from->input, "its size is %s; the limit is %d pixels a side",
                        size_phrase(from->stored.size).text, LIMIT_PNG_SIDE);
}

static void expand_to(png_structp png, size_t channels)
{
    png_set_expand(png);
    png_set_swap(png);
    if (channels >= 3) {
        png_set_gray_to_rgb(png);
    }
    if (channels % 2 == 0) {
        png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    } else {
        png_set_strip_alpha(png);
    }
}

static bool read_pixels(decoder *from)
{
    const shape *layout = &from->stored;
    if (!check_unchanged(from->input, from->described, layout)) {
        return false;
    }
    if (from->keeps_indices) {
        png_set_packing(from->png);
    } else {
        expand_to(from->png, layout->channels);
    }
    int passes = png_set_interlace_handling(from->png);
    png_read_update_info(from->png, from->info);
    size_t row_bytes = layout->size.x * element_bytes(layout);
    if (png_get_rowbytes(from->png, from->info) != row_bytes) {
        png_error(from->png, "its rows do not have the expected length");
    }
    for (int pass = 0; pass < passes; pass++) {
        for (size_t y = 0; y < layout->size.y; y++) {
            png_read_row(from->png, from->pixels + y * row_bytes, NULL);
        }
    }
    png_read_end(from->png, NULL);
    return true;
}

static bool decode(decoder *from)
{
    from->png = allocated(
        png_create_read_struct(PNG_LIBPNG_VER_STRING, from->input->trouble, on_error, on_warning));
    from->info = allocated(png_create_info_struct(from->png));
    if (setjmp(png_jmpbuf(from->png))) {
        return false;
    }
    return read_header(from) && (!from->described || read_pixels(from));
}

static bool describe_png(const format_input *input, shape *stored)
{
    decoder from = {.input = input};
    bool valid = decode(&from);
    *stored = from.stored;

    /* A few bytes must not be able to claim terabytes of memory. */
    size_t packed_bytes = valid ? png_get_rowbytes(from.png, from.info) * stored->size.y : 0;
    png_destroy_read_struct(&from.png, &from.info, NULL);
    return valid && (packed_bytes / BEST_DEFLATE_RATIO <= input->bytes ||
                     refuse_input(input, "the file is cut short: it is too small for %s",
                                  shape_phrase(stored).text));
}

static bool read_png(const format_input *input, const shape *stored, void *elements)
{
    decoder from = {.input = input, .described = stored, .pixels = elements};
    bool valid = decode(&from);
    png_destroy_read_struct(&from.png, &from.info, NULL);
    return valid;
}

static const char *obstacle_to_png(const format_output *array)
{
    const shape *layout = &array->layout;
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

static void write_rows(png_structp png, png_infop info, const format_output *array)
{
    const shape *layout = &array->layout;
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_compression_level(png, COMPRESSION_LEVEL);
    png_set_IHDR(png, info, (png_uint_32)layout->size.x, (png_uint_32)layout->size.y,
                 layout->type == CW_U16 ? 16 : 8, colour_types[layout->channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_swap(png);
    for (size_t y = 0; y < layout->size.y; y++) {
        png_write_row(png, output_bytes(array, y * layout->size.x * element_bytes(layout)));
    }
    png_write_end(png, NULL);
}

static bool encode(png_structp png, png_infop info, const format_output *array)
{
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    write_rows(png, info, array);
    return true;
}

static bool write_png(FILE *file, const format_output *array)
{
    png_structp png =
        allocated(png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning));
    png_infop info = allocated(png_create_info_struct(png));
    png_init_io(png, file);
    bool written = encode(png, info, array);
    png_destroy_write_struct(&png, &info);
    return written;
}

const file_format format_png = {"png",           describe_png, read_png,
                                obstacle_to_png, write_png,    .is_picture = true};
