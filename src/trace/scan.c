/* Finds the events of a Chrome trace file, one at a time.
 *
 * Jansson parses each value; only the outer object and array are walked here. So a file that breaks
 * off still gives its whole events, and a large one is never in memory as one tree. */
#include "trace/scan.h"

#include "base/alloc.h"

#include <limits.h>

enum { END = -1 };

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

static bool looking_at(const cwi_scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    return scanner->size - scanner->offset >= length &&
           memcmp(scanner->bytes + scanner->offset, text, length) == 0;
}

/* The next byte after any white space, or END. */
static int peek(cwi_scanner *scanner)
{
    for (; scanner->offset < scanner->size; scanner->offset++) {
        unsigned char next = (unsigned char)scanner->bytes[scanner->offset];
        if (next != ' ' && next != '\n' && next != '\r' && next != '\t') {
            return next;
        }
    }
    return END;
}

static bool accept(cwi_scanner *scanner, char wanted)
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

static json_t *parse_value(cwi_scanner *scanner)
{
    size_t left = CWI_MIN(scanner->size - scanner->offset, INT_MAX);
    json_error_t problem;
    json_t *value = json_loadb(scanner->bytes + scanner->offset, left,
                               JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY, &problem);
    size_t used = CWI_MIN((size_t)problem.position, left);
    if (value) {
        scanner->offset += used;
        return value;
    }
    /* Jansson gives no text when it runs out of memory. It stops before a torn character. */
    if (problem.text[0] == '\0' || json_error_code(&problem) == json_error_out_of_memory) {
        cwi_fail_memory(scanner->error);
    } else if (left - used > (json_error_code(&problem) == json_error_invalid_utf8 ? 3 : 0)) {
        damaged_at(scanner, scanner->offset + used, problem.text);
    }
    return NULL;
}

/* Reads a member of the outer object; of the events, only up to their opening bracket. */
static bool read_member(cwi_scanner *scanner, bool *events)
{
    json_t *key = parse_value(scanner);
    if (!key) {
        return false;
    }
    *events = json_is_string(key) && strcmp(json_string_value(key), "traceEvents") == 0;
    json_decref(key);
    if (!expect(scanner, ':')) {
        return false;
    }
    if (*events) {
        return expect(scanner, '[');
    }
    json_t *value = parse_value(scanner);
    json_decref(value);
    return value != NULL;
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

static void read_end(cwi_scanner *scanner)
{
    while (!scanner->bare && !accept(scanner, '}')) {
        bool events = false;
        if (!expect(scanner, ',') || !read_member(scanner, &events)) {
            return;
        }
        if (events) {
            damaged_at(scanner, scanner->offset, "\"traceEvents\" appears twice");
            return;
        }
    }
    scanner->complete =
        peek(scanner) == END || damaged_at(scanner, scanner->offset, "more follows after its end");
}

/* Flow events are most of a file, and only repeat "after" for other viewers. Where one is exactly
 * as the recorder writes it, with no string but its known ones, it need not be parsed. */
static bool skip_flow_event(cwi_scanner *scanner)
{
    static const char *const pieces[] = {",\"pid\":", ",\"tid\":", ",\"ts\":", "}"};
    static const char start[] = "{\"ph\":\"s\",\"cat\":\"flow\",\"name\":\"after\",\"id\":";
    static const char finish[] =
        "{\"ph\":\"f\",\"cat\":\"flow\",\"name\":\"after\",\"bp\":\"e\",\"id\":";
    bool starts = looking_at(scanner, start);
    if (!starts && !looking_at(scanner, finish)) {
        return false;
    }
    cwi_scanner ahead = *scanner;
    ahead.offset += starts ? strlen(start) : strlen(finish);
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++) {
        while (ahead.offset < ahead.size &&
               ((ahead.bytes[ahead.offset] >= '0' && ahead.bytes[ahead.offset] <= '9') ||
                ahead.bytes[ahead.offset] == '.')) {
            ahead.offset++;
        }
        if (!looking_at(&ahead, pieces[i])) {
            return false;
        }
        ahead.offset += strlen(pieces[i]);
    }
    scanner->offset = ahead.offset;
    return true;
}

json_t *cwi_scan_event(cwi_scanner *scanner)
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
    return parse_value(scanner);
}
