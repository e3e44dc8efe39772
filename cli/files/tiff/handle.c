/* libtiff on a file that is already open, with its messages kept from the terminal. */
#include "files/tiff/handle.h"

#include "support/limit.h"

#include <errno.h>
#include <string.h>

static void keep_cause(tiff_handle *handle, bool has_failed)
{
    if (has_failed && !handle->cause) {
        handle->cause = errno;
    }
}

static tmsize_t read_bytes(thandle_t user, void *to, tmsize_t bytes)
{
    tiff_handle *handle = user;
    size_t count = fread(to, 1, (size_t)bytes, handle->file);
    keep_cause(handle, ferror(handle->file));
    return (tmsize_t)count;
}

static tmsize_t write_bytes(thandle_t user, void *from, tmsize_t bytes)
{
    tiff_handle *handle = user;
    size_t count = fwrite(from, 1, (size_t)bytes, handle->file);
    keep_cause(handle, ferror(handle->file));
    return (tmsize_t)count;
}

static toff_t seek(thandle_t user, toff_t offset, int whence)
{
    tiff_handle *handle = user;
    bool has_failed = fseeko(handle->file, (off_t)offset, whence) != 0;
    keep_cause(handle, has_failed && errno != EINVAL);
    return has_failed ? (toff_t)-1 : (toff_t)ftello(handle->file);
}

static toff_t size_of(thandle_t user)
{
    return ((const tiff_handle *)user)->bytes;
}

static int leave_open(thandle_t user)
{
    (void)user;
    return 0;
}

static int on_error(TIFF *tiff, void *user, const char *module, const char *format,
                    va_list arguments)
{
    (void)tiff;
    (void)module;
    tiff_handle *handle = user;
    if (!*handle->error.text) {
        vsnprintf(handle->error.text, sizeof handle->error.text, format, arguments);
    }
    return 1;
}

/* Most warnings are about metadata. These decoders also warn when they make up pixels. */
static int on_warning(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list arguments)
{
    bool is_damage = module && (strcmp(module, "JPEGLib") == 0 || strncmp(module, "Fax", 3) == 0);
    return !is_damage || on_error(tiff, user, module, format, arguments);
}

bool tiff_open(tiff_handle *handle, FILE *file, uint64_t bytes, const char *mode)
{
    *handle = (tiff_handle){.file = file, .bytes = bytes};
    TIFFOpenOptions *options = allocated(TIFFOpenOptionsAlloc());
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, handle);
    if (bytes) {
        TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)(bytes + LIMIT_TIFF_BLOCK_BYTES));
    }
    handle->tiff = TIFFClientOpenExt("the file", mode, handle, read_bytes, write_bytes, seek,
                                     leave_open, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return handle->tiff != NULL;
}

void tiff_close(tiff_handle *handle)
{
    if (handle->tiff) {
        TIFFClose(handle->tiff);
    }
}

bool tiff_refuse(const tiff_handle *handle, problem *trouble)
{
    if (handle->cause) {
        return fail(trouble, OUTCOME_MISTAKE, "%s", strerror(handle->cause));
    }
    return fail(trouble, OUTCOME_MISTAKE, "the TIFF is damaged or cut short: %s",
                *handle->error.text ? handle->error.text : "its list of pages is broken");
}
