/* cmocka, with tests that list themselves and assertions for the library's errors. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <clweave/clweave.h>

void list_test(const char *name, CMUnitTestFunction function);

/* Called, if set, once the last test has run. */
extern void (*after_all_tests)(void);

/* Defines a test. The program runs them all, or those that match the pattern it is given. */
#define TEST(name)                                                                                 \
    static void name(void **state __attribute__((unused)));                                        \
    __attribute__((constructor)) static void list_##name(void)                                     \
    {                                                                                              \
        list_test(#name, name);                                                                    \
    }                                                                                              \
    static void name(void **state __attribute__((unused)))

/* `words` ends with NULL. */
void check_outcome(cw_status status, cw_status expected, const char *message,
                   const char *const *words, const char *file, int line);

/* Asserts the status of a call, and that its message has all the further arguments in it. */
#define assert_outcome(call, expected, message, ...)                                               \
    do {                                                                                           \
        cw_status status_ = (call);                                                                \
        check_outcome(status_, expected, message, (const char *[]){__VA_ARGS__, NULL}, __FILE__,   \
                      __LINE__);                                                                   \
    } while (0)

#define assert_ok(call) assert_outcome(call, CW_OK, "", "")

/* Runs the graph, and shows its error if it fails. */
#define assert_runs(graph) assert_outcome(cw_graph_run(graph), CW_OK, cw_graph_error(graph), "")

/* The device list in CLWEAVE_TEST_DEVICES, which needs two devices or more; or else `usual`. */
const char *test_devices(const char *usual);

/* A list of just so many equal devices, until the next call: the first of CLWEAVE_TEST_DEVICES that
 * often, or else pieces of the CPU. */
const char *equal_test_devices(unsigned count);

typedef struct seeds {
    uint64_t first, count;
    bool are_asked_for;
} seeds;

/* Those of CLWEAVE_TEST_SEEDS=FIRST,COUNT, or else the usual ones. */
seeds choose_seeds(uint64_t first, uint64_t count);

cw_device_stats stats_of(cw_runtime *runtime, size_t position);

/* Summed over the devices. */
cw_device_stats totals_of(cw_runtime *runtime);

#endif
