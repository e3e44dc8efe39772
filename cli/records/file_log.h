/* The files that an item's load and save tasks have read and written, each with its stamp. */
#ifndef CLI_RECORDS_FILE_LOG_H
#define CLI_RECORDS_FILE_LOG_H

#include "support/problem.h"

#include <stdio.h>

typedef struct logged_file {
    const char *path;
    uint64_t stamp; /* with its place if it is an input */
    bool is_saved;
    bool is_durable; /* it has been flushed to the disk */
} logged_file;

/* Start with `job_path` alone. Paths are stored from the job's folder, so that they hold from any
 * current one. */
typedef struct file_log {
    const char *job_path;
    logged_file **files; /* in the order of their first use */
    size_t count;
    void *by_path; /* a tsearch tree */
    arena memory;
} file_log;

void file_log_clear(file_log *log);

/* NULL if the item has not used the file. */
const logged_file *file_log_find(const file_log *log, const char *path);

/* A file that the item has saved is no input, whether or not it is also loaded. */
void file_log_add(file_log *log, const char *path, uint64_t stamp, bool is_saved);

/* The first of the inputs, or of the saved files, that is not as it was logged; or NULL. */
const char *file_log_find_change(const file_log *log, bool of_saved);

/* Of the inputs' stamps. */
uint64_t file_log_digest(uint64_t digest, const file_log *log);

/* Flushes the saved files to the disk. */
bool file_log_make_durable(file_log *log, problem *trouble);

void file_log_write(const file_log *log, FILE *file);

/* Adds what file_log_write wrote. False if the bytes are anything else. */
bool file_log_parse(file_log *log, const char *bytes, size_t size);

#endif
