/* A status with its message, and the formatting of messages. */
#include "base/error.h"

#include "base/alloc.h"
#include "common/bytes.h"

#include <stdio.h>
#include <stdlib.h>

const char *cw_status_text(cw_status status)
{
#define STATUS_CASE(name, number, text)                                                            \
    case name:                                                                                     \
        return text;
    switch (status) {
        CW_STATUS_LIST(STATUS_CASE)
    }
    return "unknown status";
}

char *cwi_vformat(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *text = length < 0 ? NULL : cwi_alloc((size_t)length + 1, 1);
    if (text) {
        (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    }
    return text;
}

char *cwi_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = cwi_vformat(format, arguments);
    va_end(arguments);
    return text;
}

cw_status cwi_fail(cwi_error *error, cw_status status, const char *format, ...)
{
    if (error->status == CW_OK) {
        va_list arguments;
        va_start(arguments, format);
        error->message = cwi_vformat(format, arguments);
        va_end(arguments);
        error->status = status;
    }
    return error->status;
}

cw_status cwi_fail_memory(cwi_error *error)
{
    if (error->status == CW_OK) {
        error->status = CW_ERROR_NO_MEMORY;
    }
    return error->status;
}

cw_status cwi_fail_from(cwi_error *error, const cwi_error *cause)
{
    if (cause->status == CW_OK) {
        return error->status;
    }
    return cwi_fail(error, cause->status, "%s", cwi_error_text(cause));
}

const char *cwi_error_text(const cwi_error *error)
{
    if (error->status == CW_OK) {
        return "";
    }
    return error->message ? error->message : cw_status_text(error->status);
}

void cwi_error_clear(cwi_error *error)
{
    free(error->message);
    *error = (cwi_error){0};
}

cwi_phrase cwi_phrase_of(const char *format, ...)
{
    cwi_phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

cwi_phrase cwi_bytes_phrase(size_t bytes)
{
    cwi_amount amount = cwi_byte_amount(bytes);
    return amount.is_whole ? cwi_phrase_of("%zu bytes", bytes)
                           : cwi_phrase_of("%.4g %s (%zu bytes)", amount.value, amount.unit, bytes);
}

void cwi_warn(const cwi_log *log, const char *format, ...)
{
    if (!log->function) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    char *message = cwi_vformat(format, arguments);
    va_end(arguments);
    if (message) {
        log->function(message, log->user);
    }
    free(message);
}
