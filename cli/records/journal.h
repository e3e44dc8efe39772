/* What became of each item of a batch, in files that processes only append to. */
#ifndef CLI_RECORDS_JOURNAL_H
#define CLI_RECORDS_JOURNAL_H

#include "records/folder.h"

typedef struct journal journal;

typedef struct span {
    const void *bytes;
    size_t size;
} span;

/* The parts of an entry. Those of the stacked arrays follow these. */
enum { PART_FAILURE, PART_RECEIPT, PART_SHAPES, PART_CELLS, PART_LAYERS };

typedef struct journal_entry {
    span *parts; /* aligned for any value */
    size_t count;
    void *memory;
} journal_entry;

/* It knows no entry until it is indexed. */
journal *journal_open(const result_folder *folder);
void journal_close(journal *log);

/* Finds the latest entry of each key, in the files of all processes. Not while others call. */
void journal_index(journal *log);

/* From any thread. An entry is whole or is never read. */
bool journal_append(journal *log, uint64_t key, const span *parts, size_t count, problem *trouble);

/* From any thread. False if the index has no such key, or its entry is damaged. */
bool journal_read(const journal *log, uint64_t key, journal_entry *entry);
void journal_entry_clear(journal_entry *entry);

/* For a process that is alone, and has indexed last: where that is worth it, replaces all files by
 * one with the entries of these keys. */
void journal_compact(journal *log, const uint64_t *keys, size_t count);

#endif
