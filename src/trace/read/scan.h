/* Finds the events of a Chrome trace file, one at a time. */
#ifndef CWI_TRACE_READ_SCAN_H
#define CWI_TRACE_READ_SCAN_H

#include "base/alloc.h"
#include "base/error.h"

#include <jansson.h>

/* Bytes that are not terminated. */
typedef struct cwi_chars {
    const char *bytes;
    size_t count;
} cwi_chars;

static inline bool cwi_chars_are(cwi_chars chars, const char *text)
{
    return chars.count == strlen(text) && memcmp(chars.bytes, text, chars.count) == 0;
}

/* The members of an object or array follow it, each with its own. Every number is a JSON_REAL. */
typedef struct cwi_value {
    json_type type;
    cwi_chars key; /* in its object */
    cwi_chars text;
    double number;
    size_t size; /* how many values it is, with all that it holds */
} cwi_value;

/* The member of an object or array that follows `member`, or for NULL the first; or NULL. */
static inline const cwi_value *cwi_next_member(const cwi_value *whole, const cwi_value *member)
{
    if (!whole) {
        return NULL;
    }
    const cwi_value *next = member ? member + member->size : whole + 1;
    return next < whole + whole->size ? next : NULL;
}

/* NULL if there is none, or no object. The key is not empty. */
static inline const cwi_value *cwi_member(const cwi_value *object, const char *key)
{
    size_t count = strlen(key);
    for (const cwi_value *member = NULL; (member = cwi_next_member(object, member));) {
        if (member->key.count == count && member->key.bytes[0] == key[0] &&
            memcmp(member->key.bytes, key, count) == 0) {
            return member;
        }
    }
    return NULL;
}

/* Set the first four fields, and leave the others zero. */
typedef struct cwi_scanner {
    const char *name; /* of the file, for messages */
    const char *bytes;
    size_t size;
    cwi_error *error;

    size_t offset;
    size_t event_offset; /* where the last event began */
    bool started;
    bool is_provisional; /* its ending says that the recorder never closed it */
    bool bare;           /* the file is the array of events alone */
    bool complete;       /* the file's proper end has been read */
    CWI_ARRAY(cwi_value) values;
    CWI_ARRAY(json_t *) decoded; /* strings that are not as the file has them */
} cwi_scanner;

/* The next event, which is valid until the next call. NULL at the end, where the file breaks off,
 * or after an error; do not call it again then. Flow events may be passed over. */
const cwi_value *cwi_scan_event(cwi_scanner *scanner);
void cwi_scanner_free(cwi_scanner *scanner);

/* Fails with the line of the last event. Returns false. */
bool cwi_scan_damaged(cwi_scanner *scanner, const char *what);

/* Fails, as the file is something else than a trace. Returns false. */
bool cwi_scan_foreign(cwi_scanner *scanner, const char *why);

#endif
