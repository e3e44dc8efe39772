/* The Clang that was found, and the running of a child process. */
#ifndef CWI_READER_CLANG_INTERNAL_H
#define CWI_READER_CLANG_INTERNAL_H

#include "base/text.h"
#include "reader/clang/clang.h"

#include <stdatomic.h>
#include <stdlib.h>

#define CWI_CLANG_WAY_OUT                                                                          \
    "install Clang 15 or newer (apt install clang-16), or set CLWEAVE_CLANG to the path of one"

enum { CWI_OLDEST_CLANG = 15 };

struct cwi_clang {
    char *path; /* NULL if there is none */
    char *absence;
    uint64_t identity;    /* changes when the program is replaced */
    double seconds;       /* the time limit that the user set, or 0 */
    char *environment[4]; /* up to NULL */
    atomic_llong hung_at; /* when it last ran out of time, in seconds since 1970; or 0 */
};

/* ---- child.c ---- */

typedef enum cwi_child_end {
    CWI_CHILD_EXITED,
    CWI_CHILD_SIGNALLED,
    CWI_CHILD_VANISHED, /* it ended, and the host program took its status or ignores SIGCHLD */
    CWI_CHILD_UNSTARTED,
    CWI_CHILD_TOO_SLOW,
    CWI_CHILD_TOO_LONG /* its output */
} cwi_child_end;

typedef struct cwi_child_order {
    char *const *arguments; /* the first is the program's path */
    char *const *environment;
    const char *input;
    double seconds;
    size_t most_bytes;
} cwi_child_order;

typedef struct cwi_child_outcome {
    cwi_child_end end;
    int code; /* the exit status, the signal, or the errno of a start that failed */
    cwi_text output, errors;
} cwi_child_outcome;

/* Blocks until the child is gone. The caller frees the two texts. */
cwi_child_outcome cwi_run_child(const cwi_child_order *order);

#endif
