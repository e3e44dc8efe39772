/* What has been read of a kernel's source. It is read when the first task needs it. */
#ifndef CWI_GRAPH_CODE_H
#define CWI_GRAPH_CODE_H

#include "base/facts.h"
#include "derive/memo.h"

#include <pthread.h>

/* A program's listings, which the backend owns. */
typedef struct cwi_program_code {
    pthread_mutex_t lock;
    const char *const *texts;
    size_t count;
    const char *unlisted;
    struct cwi_kernel_code *kernels; /* all handles of one kernel share these */
    struct cwi_listing *listings[];  /* NULL until it is first needed */
} cwi_program_code;

typedef struct cwi_parameter_code {
    bool is_read_only;
    bool decides;         /* an index or a guard depends on its value */
    bool has_been_warned; /* of a declaration that is too narrow */
} cwi_parameter_code;

typedef struct cwi_kernel_code {
    pthread_mutex_t lock;
    cwi_program_code *program;
    struct cwi_kernel_code *next;
    char *name;
    size_t parameter_count;
    _Atomic(struct cwi_stage_traits *) stage_traits; /* for fusion, or NULL; one allocation */

    /* Under the lock. The facts no longer change once they are read. */
    bool is_read;
    cwi_code_facts facts;
    cwi_memo memo;
    cwi_parameter_code parameters[];
} cwi_kernel_code;

/* The texts must outlive it. NULL if there is no memory. */
cwi_program_code *cwi_program_code_create(const char *const *texts, size_t count,
                                          const char *unlisted);
void cwi_program_code_destroy(cwi_program_code *program);

/* It lives as long as the program. NULL if there is no memory. */
cwi_kernel_code *cwi_kernel_code_of(cwi_program_code *program, const char *name,
                                    const cwi_kernel_facts *signature);

/* Under the kernel's lock. False if there is no memory. */
bool cwi_kernel_code_read(cwi_kernel_code *kernel);

/* For a kernel that a task has: why nothing is known of its source, or NULL. */
const char *cwi_why_unread(const cwi_kernel_code *kernel);

#endif
