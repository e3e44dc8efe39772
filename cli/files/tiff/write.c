/* Writes an array as a TIFF, with a page for each z. */
#include "files/tiff/write.h"

#include "common/kinds.h"
#include "files/tiff/handle.h"
#include "support/limit.h"

#include <errno.h>

enum {
    PLAIN_STRIP_BYTES = 64 << 20, /* each costs calls to the system, and any part can be read */
    PACKED_STRIP_BYTES = 1 << 20,
    PAGE_OVERHEAD_BYTES = 512,
    DEFLATE_LEVEL = 3 /* the slower levels save little on measured images */
};

const char *tiff_obstacle(const format_output *array)
{
    const shape *layout = &array->layout;
    if (layout->size.rank == 1 || array->has_fourth_axis) {
        return "a TIFF has two or three dimensions";
    }
    if (shape_bytes(layout) == 0 || larger(layout->size.x, layout->size.y) > INT32_MAX ||
        layout->size.z > LIMIT_TIFF_PAGES) {
        return "a TIFF has 1 to 2147483647 pixels a side, and 1 to 1000000 pages";
    }
    return NULL;
}

static void set_tags(TIFF *tiff, const format_output *array, size_t strip_rows)
{
    static const int schemes[] = {COMPRESSION_NONE, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_LZW};
    const shape *layout = &array->layout;
    compression chosen = array->options.compression;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)layout->size.x);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)layout->size.y);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)strip_rows);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * (int)cw_type_bytes(layout->type));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, (int)layout->channels);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 cwi_is_float(layout->type)     ? SAMPLEFORMAT_IEEEFP
                 : type_is_signed(layout->type) ? SAMPLEFORMAT_INT
                                                : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 layout->channels >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (layout->channels % 2 == 0) {
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_UNASSALPHA});
    }
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, schemes[chosen]);
    if (chosen != COMPRESS_NONE && cw_type_bytes(layout->type) <= 2 &&
        !cwi_is_float(layout->type)) {
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    }
    if (chosen == COMPRESS_DEFLATE) {
        TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, DEFLATE_LEVEL);
    }
}

static bool write_page(TIFF *tiff, const format_output *array, size_t z)
{
    cw_size size = array->layout.size;
    size_t row_bytes = size.x * element_bytes(&array->layout);
    size_t strip_bytes = smaller(array->options.compression == COMPRESS_NONE ? PLAIN_STRIP_BYTES
                                                                             : PACKED_STRIP_BYTES,
                                 output_layer_bytes(array));
    size_t strip_rows = smaller(larger(strip_bytes / row_bytes, 1), size.y);
    set_tags(tiff, array, strip_rows);
    for (size_t y = 0; y < size.y; y += strip_rows) {
        /* libtiff changes the rows only to swap their bytes, which this byte order never needs. */
        void *rows = (void *)output_bytes(array, (z * size.y + y) * row_bytes);
        tmsize_t bytes = (tmsize_t)(smaller(strip_rows, size.y - y) * row_bytes);
        if (TIFFWriteEncodedStrip(tiff, (uint32_t)(y / strip_rows), rows, bytes) != bytes) {
            return false;
        }
    }
    return TIFFWriteDirectory(tiff);
}

/* Fewer programs read BigTIFF, so it is used only where offsets could pass 32 bits. Compression
 * can make noise larger, LZW by up to a half. */
static bool needs_big_tiff(const format_output *array)
{
    cw_size size = array->layout.size;
    size_t bytes = shape_bytes(&array->layout);
    bytes += array->options.compression == COMPRESS_NONE ? 0 : bytes / 2;
    return bytes + size.z * (PAGE_OVERHEAD_BYTES + size.y * 2 * sizeof(uint32_t)) > UINT32_MAX;
}

bool tiff_write(FILE *file, const format_output *array)
{
    tiff_handle handle;
    bool written = tiff_open(&handle, file, 0, needs_big_tiff(array) ? "wl8" : "wl");
    for (size_t z = 0; written && z < array->layout.size.z; z++) {
        written = write_page(handle.tiff, array, z);
    }
    tiff_close(&handle);
    errno = handle.cause ? handle.cause : EIO;
    return written && !handle.cause;
}
