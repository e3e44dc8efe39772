/* An array file is refused with a reason, or it survives being saved and loaded again. */
#ifndef TESTS_FUZZ_ROUND_TRIP_H
#define TESTS_FUZZ_ROUND_TRIP_H

#include "files/array_file.h"
#include "fuzz.h"

enum { LARGEST_ARRAY_BYTES = 1 << 20 };

static inline void save_and_compare(const file_format *format, const shape *layout,
                                    const void *elements)
{
    char *saved = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&saved, &size);
    REQUIRE(format->write(stream, layout, elements));
    fclose(stream);
    problem trouble = {0};
    void *again = allocate(shape_bytes(layout), 1);
    REQUIRE(array_file_read(as_file(saved, size), format, layout, again, &trouble));
    REQUIRE(memcmp(again, elements, shape_bytes(layout)) == 0);
    free(again);
    free(saved);
}

static inline void round_trip(const file_format *format, const uint8_t *bytes, size_t size)
{
    for (size_t channels = 0; channels <= 4; channels++) {
        const char *path = as_file(bytes, size);
        problem trouble = {0};
        shape layout;
        if (!array_file_describe(path, format, &(shape){.channels = channels}, &layout, &trouble)) {
            REQUIRE(trouble.outcome == OUTCOME_MISTAKE);
        } else if (shape_bytes(&layout) <= LARGEST_ARRAY_BYTES) {
            void *elements = allocate(shape_bytes(&layout), 1);
            if (array_file_read(path, format, &layout, elements, &trouble)) {
                save_and_compare(format, &layout, elements);
            }
            free(elements);
        }
        problem_clear(&trouble);
    }
}

#endif
