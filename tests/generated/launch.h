/* A launch, as a plain description that the oracle can run and the library can be given. */
#ifndef TESTS_GENERATED_LAUNCH_H
#define TESTS_GENERATED_LAUNCH_H

#include "generated/oracle/tree.h"
#include "support/dice.h"

#include <clweave/clweave.h>

/* The parameters that every kernel has. */
enum { AT_IN, AT_OUT, AT_AUX, AT_OPT, AT_MAP, AT_SUM, POINTER_COUNT };
enum { AT_W = POINTER_COUNT, AT_H, AT_D, AT_K, AT_M, AT_U, AT_S, AT_P, ARGUMENT_COUNT };

enum { NO_ARRAY = POINTER_COUNT };

/* In bytes: how far into an array a kernel may go, and how large one can be. */
enum { ARRAY_REACH = 1 << 15, ARRAY_ROOM = 1 << 16 };

typedef struct scalars {
    int32_t size[3]; /* w, h and d: the size of the problem */
    int32_t k;       /* small, of either sign */
    int32_t m;       /* small and positive */
    uint32_t u;      /* small, or close to a power of two */
} scalars;

typedef struct array {
    const uint8_t *initial;
    cw_type type;
    size_t channels;
    size_t element_bytes;
    size_t rank;
    size_t size[3];
} array;

typedef struct launch {
    size_t rank;
    size_t asked[3];
    size_t range[3]; /* rounded up */
    size_t local[3]; /* unless it is given: what the library chooses if that matters */
    size_t offset[3];
    bool has_local;
    bool has_offset;
    bool round_up;
    scalars scalars;

    /* Each pointer has its own array, that of an earlier one, or NO_ARRAY for a null pointer. */
    size_t array_of[POINTER_COUNT];
    array arrays[POINTER_COUNT];
} launch;

/* What a kernel's first comment says that it was written for. */
typedef struct intent {
    bool is_usual;
    size_t rank;
    size_t channels;
} intent;

static inline size_t volume_of(const size_t extent[3])
{
    return extent[0] * extent[1] * extent[2];
}

static inline size_t array_bytes(const array *of)
{
    return volume_of(of->size) * of->element_bytes;
}

/* Stores the value of the parameter at `position`, of at most 16 bytes, and returns its size. */
size_t scalar_bytes(const scalars *of, size_t position, void *to);

/* All but the shapes of the arrays. */
void draw_launch(launch *out, const tree *kernel, intent meant, dice *source);

/* Gives the arrays other contents, and `map` some that no launch is drawn with. */
void redraw_contents(launch *run, const tree *kernel, dice *source);

/* Changes one of them. */
void vary_scalars(scalars *changed, dice *source);

/* Gives the arrays shapes of at least `reach` bytes, but now and then one that is too short: then
 * it returns false. */
bool draw_shapes(launch *run, const tree *kernel, intent meant, const size_t reach[POINTER_COUNT],
                 dice *source);

void print_launch(const launch *run, const tree *kernel);

#endif
