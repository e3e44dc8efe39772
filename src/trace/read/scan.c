/* Finds the events of a Chrome trace file, one at a time.
 *
 * A tree of Jansson's for each event would take several times as long as all else in a report. So
 * objects and arrays are walked here, plain strings and decimals are taken where they lie, and
 * Jansson decodes and judges every other value. A file that breaks off still gives its whole
 * events. */
#include "trace/read/scan.h"

#include "trace/format.h"

#include <limits.h>
#include <stdlib.h>

enum {
    END = -1,
    DEEPEST = 4,     /* nothing below this level is read */
    MOST_DIGITS = 15 /* that a double holds exactly */
};

static bool damaged_at(cwi_scanner *scanner, size_t offset, const char *what)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++) {
        line += scanner->bytes[i] == '\n';
    }
    cwi_fail(scanner->error, CW_ERROR_INVALID, "%s:%zu: the trace is damaged: %s", scanner->name,
             line, what);
    return false;
}

bool cwi_scan_damaged(cwi_scanner *scanner, const char *what)
{
    return damaged_at(scanner, scanner->event_offset, what);
}

bool cwi_scan_foreign(cwi_scanner *scanner, const char *why)
{
    cwi_fail(scanner->error, CW_ERROR_INVALID,
             "%s: not a clweave trace: %s. Record one with --trace or CLWEAVE_TRACE", scanner->name,
             why);
    return false;
}

static inline bool looking_at(const cwi_scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    return scanner->size - scanner->offset >= length &&
           memcmp(scanner->bytes + scanner->offset, text, length) == 0;
}

/* The next byte after any white space, or END. */
static inline int peek(cwi_scanner *scanner)
{
    for (; scanner->offset < scanner->size; scanner->offset++) {
        unsigned char next = (unsigned char)scanner->bytes[scanner->offset];
        if (next != ' ' && next != '\n' && next != '\r' && next != '\t') {
            return next;
        }
    }
    return END;
}

static inline bool accept(cwi_scanner *scanner, char wanted)
{
    bool found = peek(scanner) == wanted;
    scanner->offset += found;
    return found;
}

/* Here and below, a file that breaks off gives false or NULL with no error. */
static bool expect(cwi_scanner *scanner, char wanted)
{
    if (accept(scanner, wanted)) {
        return true;
    }
    return peek(scanner) != END &&
           damaged_at(scanner, scanner->offset, cwi_phrase_of("'%c' expected", wanted).text);
}

/* ---- Values ---- */

static bool take_plain_string(cwi_scanner *scanner, cwi_value *value)
{
    const unsigned char *bytes = (const unsigned char *)scanner->bytes;
    size_t first = scanner->offset + 1;
    size_t at = first;
    while (at < scanner->size && bytes[at] != '"' && bytes[at] != '\\' && bytes[at] >= ' ' &&
           bytes[at] < 0x80) {
        at++;
    }
    if (at == scanner->size || bytes[at] != '"') {
        return false;
    }
    value->type = JSON_STRING;
    value->text = (cwi_chars){scanner->bytes + first, at - first};
    scanner->offset = at + 1;
    return true;
}

static bool take_plain_decimal(cwi_scanner *scanner, cwi_value *value)
{
    const char *bytes = scanner->bytes;
    uint64_t digits = 0;
    uint64_t divisor = 0; /* until the point */
    size_t at = scanner->offset;
    for (; at < scanner->size && at - scanner->offset <= MOST_DIGITS; at++) {
        if (bytes[at] >= '0' && bytes[at] <= '9') {
            digits = digits * 10 + (uint64_t)(bytes[at] - '0');
            divisor *= 10;
        } else if (bytes[at] == '.' && divisor == 0) {
            divisor = 1;
        } else {
            break;
        }
    }
    if (at == scanner->size || divisor == 1 ||
        (bytes[at] != ',' && bytes[at] != '}' && bytes[at] != ']')) {
        return false;
    }
    value->type = JSON_REAL;
    value->number = (double)digits / (double)CWI_MAX(divisor, 1);
    scanner->offset = at;
    return true;
}

static bool decode(cwi_scanner *scanner, cwi_value *value)
{
    size_t left = CWI_MIN(scanner->size - scanner->offset, INT_MAX);
    json_error_t problem;
    json_t *decoded =
        json_loadb(scanner->bytes + scanner->offset, left,
                   JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &problem);
    size_t used = CWI_MIN((size_t)problem.position, left);
    if (decoded && CWI_PUSH(scanner->decoded, decoded)) {
        value->type = json_typeof(decoded);
        value->text = (cwi_chars){json_string_value(decoded), json_string_length(decoded)};
        value->number = json_number_value(decoded);
        scanner->offset += used;
        return true;
    }
    /* Jansson gives no text when it runs out of memory. It stops before a torn character. */
    if (decoded || problem.text[0] == '\0' ||
        json_error_code(&problem) == json_error_out_of_memory) {
        cwi_fail_memory(scanner->error);
    } else if (left - used > (json_error_code(&problem) == json_error_invalid_utf8 ? 3 : 0)) {
        damaged_at(scanner, scanner->offset + used, problem.text);
    }
    json_decref(decoded);
    return false;
}

static bool take_scalar(cwi_scanner *scanner, cwi_value *value)
{
    int first = peek(scanner);
    return (first == '"' && take_plain_string(scanner, value)) ||
           (first >= '0' && first <= '9' && take_plain_decimal(scanner, value)) ||
           decode(scanner, value);
}

static bool take_key(cwi_scanner *scanner, cwi_chars *key)
{
    cwi_value value = {0};
    if (peek(scanner) != '"') {
        return expect(scanner, '"');
    }
    bool taken = take_scalar(scanner, &value) && expect(scanner, ':');
    *key = value.text;
    return taken;
}

static bool take_value(cwi_scanner *scanner, cwi_chars key, unsigned depth);

static bool take_members(cwi_scanner *scanner, bool has_keys, unsigned depth)
{
    char closing = has_keys ? '}' : ']';
    scanner->offset++;
    for (bool first = true; !accept(scanner, closing); first = false) {
        cwi_chars key = {0};
        if ((!first && !expect(scanner, ',')) || (has_keys && !take_key(scanner, &key)) ||
            !take_value(scanner, key, depth + 1)) {
            return false;
        }
    }
    return true;
}

/* Adds it to the scanner's values. */
static bool take_value(cwi_scanner *scanner, cwi_chars key, unsigned depth)
{
    size_t position = scanner->values.count;
    if (!CWI_PUSH(scanner->values, (cwi_value){.key = key, .size = 1})) {
        cwi_fail_memory(scanner->error);
        return false;
    }
    int first = peek(scanner);
    if ((first != '{' && first != '[') || depth == DEEPEST) {
        return take_scalar(scanner, &scanner->values.items[position]);
    }
    bool taken = take_members(scanner, first == '{', depth);
    scanner->values.items[position].type = first == '{' ? JSON_OBJECT : JSON_ARRAY;
    scanner->values.items[position].size = scanner->values.count - position;
    return taken;
}

static void forget_values(cwi_scanner *scanner)
{
    while (scanner->decoded.count > 0) {
        json_decref(scanner->decoded.items[--scanner->decoded.count]);
    }
    scanner->values.count = 0;
}

void cwi_scanner_free(cwi_scanner *scanner)
{
    forget_values(scanner);
    free(scanner->values.items);
    free(scanner->decoded.items);
}

/* ---- The file ---- */

/* Reads a member of the outer object; of the events, only up to their opening bracket. */
static bool read_member(cwi_scanner *scanner, bool *events)
{
    cwi_chars key = {0};
    if (!take_key(scanner, &key)) {
        return false;
    }
    *events = cwi_chars_are(key, "traceEvents");
    scanner->is_provisional |= cwi_chars_are(key, CWI_CUT_SHORT_KEY) && peek(scanner) == 't';
    return *events ? expect(scanner, '[') : take_value(scanner, key, DEEPEST);
}

static bool read_start(cwi_scanner *scanner)
{
    /* After a power cut, a file can end in blocks that were never written. */
    while (scanner->size > 0 && scanner->bytes[scanner->size - 1] == '\0') {
        scanner->size--;
    }
    if (looking_at(scanner, "\x1f\x8b")) {
        return cwi_scan_foreign(scanner, "it is compressed (unpack it with gunzip)");
    }
    if (looking_at(scanner, "\xff\xfe") || looking_at(scanner, "\xfe\xff")) {
        return cwi_scan_foreign(scanner, "it is in UTF-16 (save it as UTF-8)");
    }
    scanner->offset += looking_at(scanner, "\xef\xbb\xbf") ? 3 : 0;
    if (peek(scanner) == END) {
        return cwi_scan_foreign(scanner, "the file is empty");
    }
    scanner->bare = accept(scanner, '[');
    if (scanner->bare) {
        return true;
    }
    if (!accept(scanner, '{')) {
        return cwi_scan_foreign(scanner, "it is not a JSON object");
    }
    for (bool first = true, events = false; !events; first = false) {
        if (peek(scanner) == '}') {
            return cwi_scan_foreign(scanner, "it has no \"traceEvents\"");
        }
        if ((!first && !expect(scanner, ',')) || !read_member(scanner, &events)) {
            return false;
        }
    }
    return true;
}

/* A file that is read while it grows may seem to go on after its provisional ending. */
static void read_end(cwi_scanner *scanner)
{
    while (!scanner->bare && !scanner->is_provisional && !accept(scanner, '}')) {
        bool events = false;
        if (!expect(scanner, ',') || !read_member(scanner, &events)) {
            return;
        }
        if (events) {
            damaged_at(scanner, scanner->offset, "\"traceEvents\" appears twice");
            return;
        }
    }
    scanner->complete = !scanner->is_provisional &&
                        (peek(scanner) == END ||
                         damaged_at(scanner, scanner->offset, "more follows after its end"));
}

/* Flow events are half of a file, and only repeat "after" for other viewers. Where one begins as
 * the recorder writes it and holds no further object, it need not be read. */
static bool skip_flow_event(cwi_scanner *scanner)
{
    if (!looking_at(scanner, "{\"ph\":\"s\",\"cat\":\"flow\",\"name\":\"after\",") &&
        !looking_at(scanner, "{\"ph\":\"f\",\"cat\":\"flow\",\"name\":\"after\",")) {
        return false;
    }
    const char *start = scanner->bytes + scanner->offset;
    const char *end = memchr(start, '}', scanner->size - scanner->offset);
    if (!end || end[-1] < '0' || end[-1] > '9' || memchr(start + 1, '{', (size_t)(end - start))) {
        return false;
    }
    scanner->offset += (size_t)(end - start) + 1;
    return true;
}

const cwi_value *cwi_scan_event(cwi_scanner *scanner)
{
    if (!scanner->started && !read_start(scanner)) {
        return NULL;
    }
    do {
        if (accept(scanner, ']')) {
            read_end(scanner);
            return NULL;
        }
        if ((scanner->started && !expect(scanner, ',')) || peek(scanner) == END) {
            return NULL;
        }
        scanner->started = true;
        scanner->event_offset = scanner->offset;
    } while (skip_flow_event(scanner));
    forget_values(scanner);
    return take_value(scanner, (cwi_chars){0}, 0) ? scanner->values.items : NULL;
}
