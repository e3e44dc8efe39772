/* The assertions, and the main function, of a program whose tests list themselves. */
#include "support/test.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TESTS = 128 };

void (*after_all_tests)(void);

static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;

void list_test(const char *name, CMUnitTestFunction function)
{
    if (test_count == MOST_TESTS) {
        abort();
    }
    tests[test_count++] = (struct CMUnitTest){.name = name, .test_func = function};
}

void check_outcome(cw_status status, cw_status expected, const char *message,
                   const char *const *words, const char *file, int line)
{
    if (status != expected) {
        print_error("expected \"%s\" but got \"%s\": %s\n", cw_status_text(expected),
                    cw_status_text(status), message);
        _fail(file, line);
    }
    for (; *words; words++) {
        if (!strstr(message, *words)) {
            print_error("the message lacks \"%s\": %s\n", *words, message);
            _fail(file, line);
        }
    }
}

const char *test_devices(const char *usual)
{
    const char *chosen = getenv("CLWEAVE_TEST_DEVICES");
    return chosen ? chosen : usual;
}

const char *equal_test_devices(unsigned count)
{
    static cwi_phrase list;
    const char *chosen = test_devices(NULL);
    if (!chosen) {
        list = count > 1 ? cwi_phrase_of("cpu/%u", count) : cwi_phrase_of("cpu");
    }
    for (unsigned i = 0; chosen && i < count; i++) {
        list = cwi_phrase_of("%s%s%.*s", i ? list.text : "", i ? "," : "",
                             (int)strcspn(chosen, ","), chosen);
    }
    return list.text;
}

seeds choose_seeds(uint64_t first, uint64_t count)
{
    char *asked = getenv("CLWEAVE_TEST_SEEDS");
    if (asked) {
        first = strtoull(asked, &asked, 10);
        count = *asked ? strtoull(asked + 1, NULL, 10) : 1;
    }
    return (seeds){first, count, asked != NULL};
}

cw_device_stats stats_of(cw_runtime *runtime, size_t position)
{
    cw_device_stats stats = {.struct_size = sizeof stats};
    assert_ok(cw_device_read_stats(cw_runtime_device(runtime, position), &stats));
    return stats;
}

cw_device_stats totals_of(cw_runtime *runtime)
{
    cw_device_stats total = {0};
    for (size_t position = 0; position < cw_runtime_device_count(runtime); position++) {
        cw_device_stats stats = stats_of(runtime, position);
        total.launches += stats.launches;
        total.guessed_launches += stats.guessed_launches;
        total.fused_launches += stats.fused_launches;
        total.bytes_in += stats.bytes_in;
        total.bytes_out += stats.bytes_out;
        total.evicted_bytes += stats.evicted_bytes;
    }
    return total;
}

int main(int count, char **arguments)
{
    if (count > 1) {
        cmocka_set_test_filter(arguments[1]);
    }
    int failures = _cmocka_run_group_tests(arguments[0], tests, test_count, NULL, NULL);
    if (after_all_tests) {
        after_all_tests();
    }
    return failures != 0;
}
