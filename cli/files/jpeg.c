/* JPEG files, as their stored pixels: no profile or orientation is applied.
 *
 * libjpeg leaves a failed call by longjmp, so each function that sets the jump only calls one that
 * does the work, and holds nothing that changes in between. */
#include "files/format.h"
#include "support/limit.h"

#include <setjmp.h>

#include <jpeglib.h>

#include <jerror.h>

enum {
    DEFAULT_QUALITY = 90,
    MOST_PIXELS_PER_BYTE = 8 * 64 * 16 /* a bit for each block, of which one may cover sixteen */
};

typedef struct errors {
    struct jpeg_error_mgr manager; /* first, so that libjpeg's pointer leads here */
    jmp_buf jump;
    problem *trouble; /* NULL while writing, where errno has the cause */
} errors;

static void on_error(j_common_ptr codec)
{
    errors *own = (errors *)codec->err;
    if (own->trouble) {
        char message[JMSG_LENGTH_MAX];
        own->manager.format_message(codec, message);
        problem_record(own->trouble, OUTCOME_MISTAKE, "%s: %s",
                       own->manager.msg_code == JWRN_JPEG_EOF
                           ? "the file is cut short"
                           : "the JPEG is damaged, or of a kind that is not supported",
                       message);
    }
    longjmp(own->jump, 1);
}

/* libjpeg only warns where it makes up pixels for data that is missing or damaged. */
static void on_message(j_common_ptr codec, int level)
{
    int code = codec->err->msg_code;
    bool is_padding =
        code == JWRN_EXTRANEOUS_DATA && ((j_decompress_ptr)codec)->input_scan_number == 0;
    if (level < 0 && !is_padding && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
        code != JWRN_NOT_SEQUENTIAL) {
        on_error(codec);
    }
}

/* Each scan goes over the whole picture, however few bytes it has. */
static void on_progress(j_common_ptr codec)
{
    errors *own = (errors *)codec->err;
    if (((j_decompress_ptr)codec)->input_scan_number > LIMIT_JPEG_SCANS) {
        problem_record(own->trouble, OUTCOME_MISTAKE, "it has too many scans; the limit is %d",
                       LIMIT_JPEG_SCANS);
        longjmp(own->jump, 1);
    }
}

static struct jpeg_error_mgr *catch_errors(errors *own, problem *trouble)
{
    jpeg_std_error(&own->manager);
    own->manager.error_exit = on_error;
    own->manager.emit_message = on_message;
    own->trouble = trouble;
    return &own->manager;
}

typedef struct decoder {
    struct jpeg_decompress_struct codec;
    struct jpeg_progress_mgr progress;
    errors caught;
    const format_input *from;
    shape stored;
    const shape *described; /* NULL for the header alone */
    unsigned char *pixels;
} decoder;

static bool read_header(decoder *state)
{
    struct jpeg_decompress_struct *codec = &state->codec;
    jpeg_create_decompress(codec);
    state->progress.progress_monitor = on_progress;
    codec->progress = &state->progress;
    jpeg_stdio_src(codec, state->from->file);
    jpeg_read_header(codec, TRUE);
    state->stored = (shape){CW_U8, cw_size2(codec->image_width, codec->image_height),
                            (size_t)codec->num_components};
    if (codec->out_color_space != JCS_GRAYSCALE && codec->out_color_space != JCS_RGB) {
        return refuse_input(state->from, "it is neither grey nor RGB, but %s; save it as RGB",
                            codec->num_components == 4 ? "CMYK" : "of an unknown colour space");
    }
    return codec->arith_code ||
           size_count(state->stored.size) / MOST_PIXELS_PER_BYTE <= state->from->bytes ||
           refuse_input(state->from, "the file is cut short: it is too small for %s",
                        shape_phrase(&state->stored).text);
}

static bool read_pixels(decoder *state)
{
    if (!check_unchanged(state->from, state->described, &state->stored)) {
        return false;
    }
    struct jpeg_decompress_struct *codec = &state->codec;
    size_t row_bytes = state->stored.size.x * state->stored.channels;
    jpeg_start_decompress(codec);
    while (codec->output_scanline < codec->output_height) {
        JSAMPROW row = state->pixels + codec->output_scanline * row_bytes;
        jpeg_read_scanlines(codec, &row, 1);
    }
    return true;
}

static bool decode(decoder *state)
{
    state->codec.err = catch_errors(&state->caught, state->from->trouble);
    if (setjmp(state->caught.jump)) {
        return false;
    }
    return read_header(state) && (!state->described || read_pixels(state));
}

static bool describe_jpeg(const format_input *from, shape *stored)
{
    decoder state = {.from = from};
    bool valid = decode(&state);
    jpeg_destroy_decompress(&state.codec);
    *stored = state.stored;
    return valid;
}

static bool read_jpeg(const format_input *from, const shape *stored, void *elements)
{
    decoder state = {.from = from, .described = stored, .pixels = elements};
    bool valid = decode(&state);
    jpeg_destroy_decompress(&state.codec);
    return valid;
}

static const char *obstacle_to_jpeg(const format_output *array)
{
    const shape *layout = &array->layout;
    if (layout->type != CW_U8 || layout->channels % 2 == 0) {
        return "a JPEG holds only u8, with 1 or 3 channels";
    }
    if (layout->size.rank != 2) {
        return "a JPEG has two dimensions";
    }
    if (shape_bytes(layout) == 0 || larger(layout->size.x, layout->size.y) > JPEG_MAX_DIMENSION) {
        return "a JPEG has 1 to 65500 pixels a side";
    }
    return NULL;
}

static void write_rows(struct jpeg_compress_struct *codec, FILE *file, const format_output *array)
{
    const shape *layout = &array->layout;
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, file);
    codec->image_width = (JDIMENSION)layout->size.x;
    codec->image_height = (JDIMENSION)layout->size.y;
    codec->input_components = (int)layout->channels;
    codec->in_color_space = layout->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, array->options.quality ? (int)array->options.quality : DEFAULT_QUALITY,
                     TRUE);
    jpeg_start_compress(codec, TRUE);
    for (size_t y = 0; y < layout->size.y; y++) {
        JSAMPROW row = (JSAMPROW)output_bytes(array, y * layout->size.x * layout->channels);
        jpeg_write_scanlines(codec, &row, 1);
    }
    jpeg_finish_compress(codec);
}

static bool encode(struct jpeg_compress_struct *codec, errors *caught, FILE *file,
                   const format_output *array)
{
    if (setjmp(caught->jump)) {
        return false;
    }
    write_rows(codec, file, array);
    return true;
}

static bool write_jpeg(FILE *file, const format_output *array)
{
    errors caught;
    struct jpeg_compress_struct codec = {.err = catch_errors(&caught, NULL)};
    bool written = encode(&codec, &caught, file, array);
    jpeg_destroy_compress(&codec);
    return written;
}

const file_format format_jpeg = {"jpeg",           describe_jpeg, read_jpeg,
                                 obstacle_to_jpeg, write_jpeg,    .is_picture = true};
