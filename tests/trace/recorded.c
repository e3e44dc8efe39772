/* Reports on the traces in recorded/: one that release 0.1 wrote, and three of an NVIDIA H200, from
 * which only the flow events were taken out. */
#include "traces.h"

#define RECORDED(name) TESTS_FOLDER "/recorded/" name

static void assert_includes(json_t *now, json_t *then)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(then, key, value)
    {
        assert_includes(value_at(now, key), value);
    }
    assert_int_equal(json_array_size(now), json_array_size(then));
    for (size_t i = 0; i < json_array_size(then); i++) {
        assert_includes(json_array_get(now, i), json_array_get(then, i));
    }
    assert_true(json_is_object(then) || json_is_array(then) || json_equal(now, then));
}

static void a_trace_of_the_first_release_keeps_every_figure_of_its_report(void **state)
{
    (void)state;
    json_t *now = report_json(RECORDED("release_0.1.json"));
    json_t *then = json_load_file(RECORDED("release_0.1.report.json"), 0, NULL);
    assert_int_equal(json_object_del(then, "findings"), 0);
    assert_includes(now, then);
    assert_string_equal(text_at(now, "outcome"), "done");
    assert_int_equal(json_array_size(value_at(now, "items")), 0);
    json_decref(now);
    json_decref(then);
}

static void the_one_large_picture_of_a_batch_is_named(void **state)
{
    (void)state;
    json_t *report = report_json(RECORDED("gpu_images.json"));
    assert_contains(text_at(report, "findings/0"), "\"save out/small/rings-big.png\" took 364 ms");
    assert_int_equal(json_array_size(value_at(report, "bottlenecks")), 1);
    assert_int_equal(json_array_size(value_at(report, "items")), 41);
    assert_string_equal(text_at(report, "items/0/name"), "photos/rings-big.png");
    json_decref(report);
}

/* The driver takes no launch while it pins 64 MiB, which it does only for what is evicted. */
static void pinning_under_a_memory_limit_is_put_down_to_the_limit(void **state)
{
    (void)state;
    json_t *report = report_json(RECORDED("gpu_limit.json"));
    assert_contains(text_at(report, "findings/0"), "evicted 232 MiB to stay within 96.0 MiB");
    assert_string_equal(text_at(report, "longest_waits/1/text"), "\"allocate\" of 64.0 MiB (host)");
    assert_true(microseconds_at(report, "devices/0/wait_seconds/driver") < 5000);
    json_decref(report);
}

static void a_stencil_that_is_halved_between_a_gpu_and_a_cpu_is_uneven(void **state)
{
    (void)state;
    json_t *report = report_json(RECORDED("gpu_split.json"));
    assert_int_equal(json_array_size(value_at(report, "bottlenecks")), 3);
    assert_contains(text_at(report, "findings/0"), "Host memory is slow to pin");
    assert_string_equal(text_at(report, "bottlenecks/1/cause"), "builds");
    assert_contains(text_at(report, "findings/2"),
                    "3.64 ms on device 1 beside 49.6 µs on device 0");
    json_decref(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_of_the_first_release_keeps_every_figure_of_its_report),
        cmocka_unit_test(the_one_large_picture_of_a_batch_is_named),
        cmocka_unit_test(pinning_under_a_memory_limit_is_put_down_to_the_limit),
        cmocka_unit_test(a_stencil_that_is_halved_between_a_gpu_and_a_cpu_is_uneven),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
