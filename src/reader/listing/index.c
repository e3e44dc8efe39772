/* Finds the definitions of a listing, and the source lines that its metadata names. */
#include "reader/listing/internal.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 32 << 10, MOST_METADATA = 1 << 24, DEEPEST_SCOPE = 8 };

static int compare_names(char sigil, cwi_word name, const cwi_definition *definition)
{
    cwi_word other = definition->name;
    if (sigil != *other.at || name.length + 1 != other.length) {
        return sigil != *other.at ? sigil - *other.at : name.length + 1 < other.length ? -1 : 1;
    }
    return memcmp(name.at, other.at + 1, name.length);
}

static int compare_definitions(const void *left, const void *right)
{
    cwi_word name = ((const cwi_definition *)left)->name;
    return compare_names(*name.at, (cwi_word){name.at + 1, name.length - 1}, right);
}

cwi_definition *cwi_listing_find(const cwi_listing *listing, char sigil, cwi_word name)
{
    for (size_t low = 0, high = listing->definitions.count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = compare_names(sigil, name, &listing->definitions.items[middle]);
        if (order == 0) {
            return &listing->definitions.items[middle];
        }
        *(order < 0 ? &high : &low) = middle + (order > 0);
    }
    return NULL;
}

static bool add_metadata(cwi_listing *listing, const char *line)
{
    size_t number = strtoul(line + 1, NULL, 10);
    while (number < MOST_METADATA && listing->metadata.count <= number) {
        if (!CWI_PUSH(listing->metadata, NULL)) {
            return false;
        }
    }
    if (number < MOST_METADATA) {
        listing->metadata.items[number] = line;
    }
    return true;
}

static bool add_line(cwi_listing *listing, const char *line, const char *end)
{
    if (line[0] == '!') {
        return line[1] < '0' || line[1] > '9' || add_metadata(listing, line);
    }
    const char *sigil = line;
    if (strncmp(line, "define ", strlen("define ")) == 0) {
        sigil = memchr(line, '@', (size_t)(end - line));
    }
    if (!sigil || (*sigil != '@' && *sigil != '%')) {
        return true;
    }
    cwi_word name = cwi_parse_word(&(cwi_parser){.at = sigil + 1});
    return CWI_PUSH(listing->definitions,
                    (cwi_definition){.name = {sigil, name.length + 1}, .line = line});
}

cwi_listing *cwi_listing_open(const char *text)
{
    cwi_listing *listing = cwi_alloc(1, sizeof *listing);
    for (const char *line = text; listing && *line;) {
        const char *end = strchrnul(line, '\n');
        if (*line != ' ' && !add_line(listing, line, end)) {
            cwi_listing_close(listing);
            return NULL;
        }
        line = end + (*end != '\0');
    }
    if (listing && listing->definitions.count) {
        qsort(listing->definitions.items, listing->definitions.count, sizeof(cwi_definition),
              compare_definitions);
    }
    return listing;
}

void cwi_listing_close(cwi_listing *listing)
{
    if (!listing) {
        return;
    }
    for (size_t i = 0; i < listing->definitions.count; i++) {
        cwi_function_free(listing->definitions.items[i].function);
    }
    for (size_t i = 0; i < listing->chunks.count; i++) {
        free(listing->chunks.items[i]);
    }
    free((void *)listing->chunks.items);
    free((void *)listing->metadata.items);
    free(listing->definitions.items);
    free(listing);
}

void *cwi_parser_keep(cwi_parser *parser, size_t count, size_t size)
{
    cwi_listing *listing = parser->listing;
    size_t bytes = (CWI_MAX(count, 1) * size + 7) / 8 * 8;
    if (parser->failure == CW_OK && bytes > listing->room_bytes) {
        size_t chunk_bytes = CWI_MAX(bytes, CHUNK_BYTES);
        char *chunk = CWI_RESERVE(listing->chunks, 1) ? cwi_alloc(chunk_bytes, 1) : NULL;
        if (!chunk) {
            cwi_parser_fail(parser, CW_ERROR_NO_MEMORY);
            return NULL;
        }
        listing->chunks.items[listing->chunks.count++] = listing->room = chunk;
        listing->room_bytes = chunk_bytes;
    }
    if (parser->failure != CW_OK) {
        return NULL;
    }
    listing->room += bytes;
    listing->room_bytes -= bytes;
    return listing->room - bytes;
}

/* What follows `key` in a line of metadata, or NULL. */
static const char *field(const cwi_listing *listing, size_t number, const char *key)
{
    const char *line = number < listing->metadata.count ? listing->metadata.items[number] : NULL;
    const char *found =
        line ? memmem(line, (size_t)(strchrnul(line, '\n') - line), key, strlen(key)) : NULL;
    return found ? found + strlen(key) : NULL;
}

/* The name without its folders. Bytes beyond ASCII are listed as \XX. */
static void copy_file_name(const char *quoted, cwi_source_line *line)
{
    size_t length = 0;
    for (const char *at = quoted; *at && *at != '"'; at++) {
        char character = *at;
        if (character == '\\' && at[1] == '\\') {
            at++;
        } else if (character == '\\' && at[1] && at[2]) {
            character = (char)strtoul((char[]){at[1], at[2], 0}, NULL, 16);
            at += 2;
        }
        if (character == '/') {
            length = 0;
        } else if (length + 1 < sizeof line->file) {
            line->file[length++] = character;
        } else {
            /* Half of a name could end within a character. */
            length = 0;
            at += strcspn(at, "/\"") - 1;
        }
    }
    line->file[*line->file == '<' ? 0 : length] = '\0';
}

cwi_source_line cwi_listing_line(const cwi_listing *listing, uint32_t location)
{
    cwi_source_line line = {0};
    const char *number = location ? field(listing, location, "line: ") : NULL;
    line.number = number ? (uint32_t)strtoul(number, NULL, 10) : 0;
    size_t scope = location;
    for (int depth = 0; number && depth < DEEPEST_SCOPE; depth++) {
        const char *name = field(listing, scope, "filename: \"");
        const char *next = field(listing, scope, " file: !");
        next = next ? next : field(listing, scope, "scope: !");
        if (name) {
            copy_file_name(name, &line);
        }
        if (name || !next) {
            break;
        }
        scope = strtoul(next, NULL, 10);
    }
    return line;
}
