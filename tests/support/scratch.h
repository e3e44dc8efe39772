/* Temporary folders and files. Every function fails the test if it cannot do its job. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

#include <stddef.h>

typedef struct scratch {
    char path[1024];
} scratch;

scratch scratch_make(void);
void scratch_remove(const scratch *folder);

scratch scratch_in(const scratch *folder, const char *name);

/* The one entry that the folder must have. */
scratch scratch_only_file(const scratch *folder);

/* Ends the text with a zero, and returns its length. */
size_t scratch_read(const scratch *file, char *text, size_t room);
void scratch_write(const scratch *file, const char *text, size_t bytes);

#endif
