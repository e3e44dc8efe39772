/* A status with its message, and the formatting of messages. */
#ifndef CWI_BASE_ERROR_H
#define CWI_BASE_ERROR_H

#include <clweave/clweave.h>

#include <stdarg.h>

#define CWI_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

/* All zero is no error. */
typedef struct cwi_error {
    cw_status status;
    char *message; /* NULL if there was no memory for it */
} cwi_error;

/* Keeps the first error: does nothing if one is set. Returns the status that is set. */
cw_status cwi_fail(cwi_error *error, cw_status status, const char *format, ...) CWI_PRINTF(3);
cw_status cwi_fail_memory(cwi_error *error);

/* Sets `error` to a copy of `cause`, if that is an error and `error` is not. */
cw_status cwi_fail_from(cwi_error *error, const cwi_error *cause);

const char *cwi_error_text(const cwi_error *error);
void cwi_error_clear(cwi_error *error);

/* A new string, or NULL. */
char *cwi_format(const char *format, ...) CWI_PRINTF(1);
char *cwi_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Text small enough to return by value, for use inside a message. */
typedef struct cwi_phrase {
    char text[200];
} cwi_phrase;

cwi_phrase cwi_phrase_of(const char *format, ...) CWI_PRINTF(1);

/* Such as "1.5 MiB (1572864 bytes)". */
cwi_phrase cwi_bytes_phrase(size_t bytes);

/* Where warnings go. All zero drops them. */
typedef struct cwi_log {
    cw_log_function function;
    void *user;
} cwi_log;

void cwi_warn(const cwi_log *log, const char *format, ...) CWI_PRINTF(2);

#endif
