/* Runs an application on a contender in this process, times each pass, and checks its result. */
#include "pass.h"

#include "harness/figures.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_ARRAYS = 16, MAX_RESULT_VALUES = 32 << 20 };

typedef union value {
    float real;
    uint32_t bits;
} value;

/* Only the pages that are written take memory. */
struct pass_result {
    bool known;
    value values[MAX_RESULT_VALUES];
};

const char *const phase_names[PHASE_COUNT] = {"create", "write",   "add", "run",
                                              "read",   "release", "host"};

static struct {
    const app *program;
    const contender *on;
    pass_options options;
    value *result;
    size_t result_count;

    cw_data *arrays[MAX_ARRAYS];
    size_t array_count;
    size_t data_bytes;

    pass_times times;
    phase phase;
    double phase_start;
} pass;

static double milliseconds(void)
{
    return clock_seconds(CLOCK_MONOTONIC) * 1e3;
}

static void enter(phase next)
{
    if (pass.options.phases) {
        double now = milliseconds();
        pass.times.phases[pass.phase] += now - pass.phase_start;
        pass.phase = next;
        pass.phase_start = now;
    }
}

/* ---- The application's calls ---- */

cw_data *app_array(const char *name, cw_type type, cw_size size)
{
    if (pass.array_count == MAX_ARRAYS) {
        errx(EXIT_FAILURE, "an application may have %d arrays", MAX_ARRAYS);
    }
    cw_data **array = &pass.arrays[pass.array_count++];
    pass.data_bytes +=
        cw_type_bytes(type) * size.x * (size.rank > 1 ? size.y : 1) * (size.rank > 2 ? size.z : 1);
    if (!*array) {
        enter(PHASE_CREATE);
        *array = pass.on->create(name, type, size);
        enter(PHASE_HOST);
    }
    return *array;
}

cw_data *app_array_from(const char *name, cw_type type, cw_size size, const void *from)
{
    cw_data *array = app_array(name, type, size);
    app_write(array, from);
    return array;
}

/* A blocking transfer waits for a queue by itself, so a queue is finished only to time that. */
static void finish_launches(unsigned times)
{
    if (pass.on->builds_graphs || pass.options.phases) {
        enter(PHASE_RUN);
        pass.on->finish(times);
        enter(PHASE_HOST);
    }
}

void app_write(cw_data *array, const void *from)
{
    finish_launches(1);
    enter(PHASE_WRITE);
    pass.on->write(array, from);
    enter(PHASE_HOST);
}

void app_read(cw_data *array, void *to)
{
    finish_launches(1);
    enter(PHASE_READ);
    pass.on->read(array, to);
    enter(PHASE_HOST);
}

static size_t round_up(size_t count, size_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

void app_launch(unsigned kernel, cw_size range, cw_size local, cw_args args)
{
    range.x = round_up(range.x, local.x);
    range.y = round_up(range.y, local.y);
    range.z = round_up(range.z, local.z);
    enter(PHASE_ADD);
    pass.on->launch(kernel, range, local, args);
    enter(PHASE_HOST);
}

void app_repeat(unsigned times, void (*body)(void))
{
    finish_launches(1);
    for (unsigned made = 0; made < (pass.on->builds_graphs ? 1 : times); made++) {
        body();
    }
    finish_launches(times);
}

/* ---- Results ---- */

pass_result *pass_result_create(void)
{
    void *shared = mmap(NULL, sizeof(pass_result), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shared == MAP_FAILED) {
        err(EXIT_FAILURE, "cannot map memory for a result");
    }
    return shared;
}

void pass_result_destroy(pass_result *expected)
{
    munmap(expected, sizeof *expected);
}

/* Devices round differently, and fuse different operations. A NaN is close to nothing. */
static bool is_close(float found, float wanted)
{
    return fabsf(found - wanted) <= 1e-4F * (1 + fabsf(wanted));
}

void pass_keep_result(pass_result *expected)
{
    memcpy(expected->values, pass.result, pass.result_count * sizeof(value));
}

bool pass_result_is(const pass_result *expected)
{
    bool is_equal = true;
    for (size_t at = 0; at < pass.result_count; at++) {
        is_equal &= pass.result[at].bits == expected->values[at].bits;
    }
    return is_equal;
}

static void check_result(pass_result *expected)
{
    if (!expected->known && pass.options.quick) {
        pass.program->reference(expected->values);
    } else if (!expected->known) {
        pass_keep_result(expected);
    }
    expected->known = true;

    bool real = pass.program->result_type == CW_F32;
    for (size_t at = 0; at < pass.result_count; at++) {
        value found = pass.result[at];
        value wanted = expected->values[at];
        if (real ? !is_close(found.real, wanted.real) : found.bits != wanted.bits) {
            errx(EXIT_FAILURE, "%s: value %zu of the result is %.10g, not %.10g",
                 pass.program->name, at, real ? found.real : (double)found.bits,
                 real ? wanted.real : (double)wanted.bits);
        }
    }
}

/* ---- Passes ---- */

void pass_start(const app *program, const contender *on, contender_devices devices,
                pass_options options)
{
    pass.program = program;
    pass.on = on;
    pass.options = options;
    pass.result_count = program->prepare(options.quick);
    if (pass.result_count > MAX_RESULT_VALUES) {
        errx(EXIT_FAILURE, "a result may have %d values", MAX_RESULT_VALUES);
    }
    pass.result = allocate(pass.result_count, sizeof(value));
    on->start(program, devices);
}

static void release_arrays(void)
{
    for (size_t at = 0; at < MAX_ARRAYS && pass.arrays[at]; at++) {
        pass.on->release(pass.arrays[at]);
        pass.arrays[at] = NULL;
    }
}

pass_times pass_run(pass_result *expected)
{
    /* Wipes out the last result, and keeps the first touch of these pages out of the timing. */
    memset(pass.result, 0xff, pass.result_count * sizeof(value));
    pass.array_count = 0;
    pass.data_bytes = 0;
    pass.times = (pass_times){0};
    pass.phase = PHASE_HOST;

    double start = pass.phase_start = milliseconds();
    pass.program->run(pass.result);
    if (!pass.options.keeps_arrays) {
        enter(PHASE_RELEASE);
        release_arrays();
    }
    enter(PHASE_HOST);
    pass.times.total = milliseconds() - start;

    check_result(expected);
    return pass.times;
}

size_t pass_data_bytes(void)
{
    return pass.data_bytes;
}

void pass_stop(void)
{
    release_arrays();
    pass.on->stop();
    free(pass.result);
}
