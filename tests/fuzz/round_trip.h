/* An array file is refused with a reason, or it survives being saved and loaded again. */
#ifndef TESTS_FUZZ_ROUND_TRIP_H
#define TESTS_FUZZ_ROUND_TRIP_H

#include "files/array_file.h"
#include "fuzz.h"

enum { LARGEST_ARRAY_BYTES = 1 << 20 };

/* A JPEG loses detail, so only its shape must survive. */
static inline void save_and_compare(const file_format *format, const shape *layout,
                                    const void *elements)
{
    format_output array = {*layout, .elements = elements};
    if (format->obstacle && format->obstacle(&array)) {
        return;
    }
    input_file saved = {
        as_file("", 0), format, {.asked.channels = layout->channels, .reshapes = true}};
    FILE *file = fopen(saved.path, "w+b");
    REQUIRE(file && format->write(file, &array) && fclose(file) == 0);
    problem trouble = {0};
    void *again = allocate(shape_bytes(layout), 1);
    REQUIRE(array_file_read(&saved, layout, again, &trouble));
    REQUIRE(format == &format_jpeg || memcmp(again, elements, shape_bytes(layout)) == 0);
    free(again);
}

static inline void round_trip(const file_format *format, const uint8_t *bytes, size_t size)
{
    static const load_options choices[] = {
        {.asked.channels = 0},
        {.asked.channels = 1},
        {.asked.channels = 2},
        {.asked.channels = 3},
        {.asked.channels = 4},
        {.convert = CW_F32, .reshapes = true},
        {.convert = CW_U8, .wants_indices = true},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        input_file source = {as_file(bytes, size), format, choices[i]};
        problem trouble = {0};
        shape layout;
        if (!array_file_describe(&source, &layout, &trouble)) {
            REQUIRE(trouble.outcome == OUTCOME_MISTAKE);
        } else if (shape_bytes(&layout) <= LARGEST_ARRAY_BYTES) {
            void *elements = allocate(shape_bytes(&layout), 1);
            if (array_file_read(&source, &layout, elements, &trouble)) {
                save_and_compare(format, &layout, elements);
            }
            free(elements);
        }
        problem_clear(&trouble);
    }
}

#endif
