/* What became of each item of a batch, in files that processes only append to.
 *
 * A file is its version line and then entries. An entry is a header, the sizes of its parts, and
 * the parts, each padded to whole words. A killed process leaves at most its last entry torn. */
#include "records/journal.h"

#include "support/digest.h"
#include "support/output.h"
#include "support/path.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VERSION_LINE "clweave-journal 1\n"
#define ENDING ".journal"

enum { WORD = sizeof(uint64_t), MOST_FILES = 8 };

typedef struct header {
    uint64_t key;
    uint64_t parts;
    uint64_t bytes;    /* after the header */
    uint64_t checksum; /* of the key and the parts */
} header;

typedef struct place {
    uint64_t key;
    uint64_t offset;
    uint64_t bytes; /* with the header */
    uint32_t file;
    bool is_kept;
} place;

struct journal {
    const result_folder *folder;
    path_list files;
    place *places; /* by key */
    size_t count;
    uint64_t bytes; /* of all entries, also those that later ones have replaced */

    pthread_mutex_t lock;
    FILE *own;
    size_t own_count; /* of files begun */
};

static size_t padded(size_t size)
{
    return (size + WORD - 1) / WORD * WORD;
}

journal *journal_open(const result_folder *folder)
{
    journal *log = allocate(1, sizeof *log);
    *log = (journal){.folder = folder, .lock = PTHREAD_MUTEX_INITIALIZER};
    return log;
}

static void close_own(journal *log)
{
    if (log->own) {
        fclose(log->own);
    }
    log->own = NULL;
}

void journal_close(journal *log)
{
    close_own(log);
    arena_clear(&log->files.memory);
    free(log->places);
    free(log);
}

static char *next_own_path(journal *log)
{
    return text_format("%s-%06zu" ENDING, log->folder->own_prefix, log->own_count++);
}

static void index_file(journal *log, uint32_t number)
{
    problem ignored = {0};
    uint64_t size = 0;
    FILE *file = path_open_input(log->files.paths[number], &size, &ignored);
    problem_clear(&ignored);
    char line[sizeof VERSION_LINE] = "";
    uint64_t offset = strlen(VERSION_LINE);
    bool is_known = file && fread(line, offset, 1, file) == 1 && strcmp(line, VERSION_LINE) == 0;
    header head;
    while (is_known && size >= offset + sizeof head && fseeko(file, (off_t)offset, SEEK_SET) == 0 &&
           fread(&head, sizeof head, 1, file) == 1 && head.parts >= PART_LAYERS &&
           head.bytes <= size - offset - sizeof head) {
        log->places = grow(log->places, log->count, sizeof *log->places);
        log->places[log->count++] =
            (place){head.key, offset, sizeof head + head.bytes, number, false};
        offset += sizeof head + head.bytes;
        log->bytes += sizeof head + head.bytes;
    }
    if (file) {
        fclose(file);
    }
}

static int compare_keys(const void *a, const void *b)
{
    return compare_numbers(((const place *)a)->key, ((const place *)b)->key);
}

static int compare_latest_first(const void *a, const void *b)
{
    const place *first = a;
    const place *second = b;
    return first->key != second->key     ? compare_keys(a, b)
           : first->file != second->file ? compare_numbers(second->file, first->file)
                                         : compare_numbers(second->offset, first->offset);
}

void journal_index(journal *log)
{
    close_own(log);
    arena_clear(&log->files.memory);
    free(log->places);
    log->places = NULL;
    log->count = log->bytes = 0;
    log->files = result_folder_list(log->folder, ENDING);
    for (uint32_t i = 0; i < log->files.count; i++) {
        index_file(log, i);
    }
    if (!log->places) {
        return;
    }
    qsort(log->places, log->count, sizeof *log->places, compare_latest_first);
    size_t kept = 1;
    for (size_t i = 1; i < log->count; i++) {
        if (log->places[i].key != log->places[kept - 1].key) {
            log->places[kept++] = log->places[i];
        }
    }
    log->count = kept;
}

static header header_of(uint64_t key, const span *parts, size_t count)
{
    header head = {key, count, count * WORD, key};
    for (size_t i = 0; i < count; i++) {
        head.bytes += padded(parts[i].size);
        head.checksum = checksum(head.checksum, parts[i].bytes, parts[i].size);
    }
    return head;
}

static bool write_entry(FILE *file, const header *head, const span *parts)
{
    static const char padding[WORD];
    fwrite(head, sizeof *head, 1, file);
    for (size_t i = 0; i < head->parts; i++) {
        fwrite(&(uint64_t){parts[i].size}, WORD, 1, file);
    }
    for (size_t i = 0; i < head->parts; i++) {
        if (parts[i].size) {
            fwrite(parts[i].bytes, 1, parts[i].size, file);
            fwrite(padding, 1, padded(parts[i].size) - parts[i].size, file);
        }
    }
    return !ferror(file);
}

/* Nothing can follow a torn entry, so after a failure the next one begins a new file. */
bool journal_append(journal *log, uint64_t key, const span *parts, size_t count, problem *trouble)
{
    header head = header_of(key, parts, count);
    pthread_mutex_lock(&log->lock);
    if (!log->own) {
        char *path = next_own_path(log);
        log->own = fopen(path, "wbxe");
        free(path);
    }
    bool written = log->own && (ftello(log->own) > 0 || fputs(VERSION_LINE, log->own) != EOF) &&
                   write_entry(log->own, &head, parts) && fflush(log->own) == 0;
    if (!written) {
        problem_record(trouble, OUTCOME_FAILED, "cannot write in %s: %s", log->folder->path,
                       strerror(errno));
        close_own(log);
    }
    pthread_mutex_unlock(&log->lock);
    return written;
}

static place *find_place(const journal *log, uint64_t key)
{
    return log->places ? bsearch(&(place){.key = key}, log->places, log->count, sizeof *log->places,
                                 compare_keys)
                       : NULL;
}

static bool parse_entry(journal_entry *entry, size_t size)
{
    const header *head = entry->memory;
    const uint64_t *sizes = (const uint64_t *)(head + 1);
    if (head->parts < PART_LAYERS || head->parts > (size - sizeof *head) / WORD) {
        return false;
    }
    entry->count = head->parts;
    entry->parts = allocate(entry->count, sizeof *entry->parts);
    size_t at = sizeof *head + entry->count * WORD;
    for (size_t i = 0; i < entry->count; i++) {
        if (sizes[i] > size - at || padded(sizes[i]) > size - at) {
            return false;
        }
        entry->parts[i] = (span){(const char *)entry->memory + at, sizes[i]};
        at += padded(sizes[i]);
    }
    return header_of(head->key, entry->parts, entry->count).checksum == head->checksum;
}

bool journal_read(const journal *log, uint64_t key, journal_entry *entry)
{
    const place *found = find_place(log, key);
    *entry = (journal_entry){.memory = found ? malloc(found->bytes) : NULL};
    FILE *file = found && entry->memory ? fopen(log->files.paths[found->file], "rbe") : NULL;
    bool valid = file && fseeko(file, (off_t)found->offset, SEEK_SET) == 0 &&
                 fread(entry->memory, found->bytes, 1, file) == 1 &&
                 parse_entry(entry, found->bytes);
    if (file) {
        fclose(file);
    }
    if (!valid) {
        journal_entry_clear(entry);
    }
    return valid;
}

void journal_entry_clear(journal_entry *entry)
{
    free(entry->parts);
    free(entry->memory);
    *entry = (journal_entry){0};
}

static bool write_kept(FILE *file, const void *contents, problem *trouble)
{
    (void)trouble;
    const journal *log = contents;
    bool written = fputs(VERSION_LINE, file) != EOF;
    for (size_t i = 0; written && i < log->count; i++) {
        journal_entry entry;
        if (log->places[i].is_kept && journal_read(log, log->places[i].key, &entry)) {
            written = write_entry(file, entry.memory, entry.parts);
            journal_entry_clear(&entry);
        }
    }
    return written;
}

void journal_compact(journal *log, const uint64_t *keys, size_t count)
{
    uint64_t kept_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        place *found = find_place(log, keys[i]);
        if (found && !found->is_kept) {
            found->is_kept = true;
            kept_bytes += found->bytes;
        }
    }
    if (log->files.count <= MOST_FILES && log->bytes <= kept_bytes + kept_bytes / 2) {
        return;
    }
    problem ignored = {0};
    char *path = next_own_path(log);
    bool written = output_write(path, write_kept, log, &ignored);
    for (size_t i = 0; written && i < log->files.count; i++) {
        unlink(log->files.paths[i]);
    }
    free(path);
    problem_clear(&ignored);
}
