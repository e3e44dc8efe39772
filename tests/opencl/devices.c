/* Device lists, and the facts of the devices that they open. These need PoCL with four threads. */
#include "backend/opencl/devices/list.h"
#include "backend/opencl/devices/locality.h"
#include "opencl/rig.h"

#include <clweave/opencl.h>
#include <malloc.h>

static cwi_backend *open_list(const char *list, size_t limit, bool zero_copy)
{
    cwi_error error = {0};
    cwi_backend *backend = cwi_opencl_open(
        &(cwi_opencl_options){.devices = list, .memory_limit = limit, .zero_copy = zero_copy},
        &error);
    assert_string_equal(cwi_error_text(&error), "");
    return backend;
}

static void assert_refused(const char *list, cw_status status, const char *words)
{
    cwi_error error = {0};
    assert_null(cwi_opencl_open(&(cwi_opencl_options){.devices = list}, &error));
    assert_int_equal(error.status, status);
    assert_contains(cwi_error_text(&error), words);
    cwi_error_clear(&error);
}

static void a_list_names_kinds_indices_and_pieces(void **state)
{
    (void)state;
    cwi_device_list list;
    cwi_error error = {0};
    assert_int_equal(cwi_parse_device_list(" GPU, 12/3 ,cpu/4:3,all\r\n", &list, &error), CW_OK);
    assert_int_equal(list.count, 4);
    assert_int_equal(list.choices[0].kind, CW_DEVICE_GPU);
    assert_int_equal(list.choices[0].pieces, 1);
    assert_true(list.choices[1].by_index && !list.choices[1].one_piece);
    assert_int_equal(list.choices[1].index, 12);
    assert_int_equal(list.choices[1].pieces, 3);
    assert_true(list.choices[2].kind == CW_DEVICE_CPU && list.choices[2].one_piece);
    assert_int_equal(list.choices[2].piece, 3);
    assert_true(list.choices[3].kind == CW_DEVICE_ANY && !list.choices[3].by_index);
}

static void a_malformed_list_is_refused_with_its_entry(void **state)
{
    (void)state;
    static const char *const entries[] = {
        "",      "gpus",   "-1",      "cpu/",    "cpu/0", "cpu/65",
        "cpu:1", "cpu/2:", "cpu/2:2", "cpu/2/2", "1.5",   "99999999999999999999999",
    };
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        assert_refused(cwi_phrase_of("cpu,%s", entries[i]).text, CW_ERROR_INVALID,
                       cwi_phrase_of("'%s'", entries[i]).text);
    }
    char many[2 * CWI_MAX_DEVICES + 2] = {0};
    for (size_t i = 0; i + 1 < sizeof many; i++) {
        many[i] = i % 2 ? ',' : '0';
    }
    assert_refused(many, CW_ERROR_INVALID, "more than 64");
}

static void a_device_that_is_not_there_is_explained(void **state)
{
    (void)state;
    assert_refused("500", CW_ERROR_NO_DEVICE, "there is no device 500");
    assert_refused("cpu/64", CW_ERROR_NO_DEVICE, "too few for 64 sub-devices");
}

static void sub_devices_share_the_cores_and_the_budget(void **state)
{
    (void)state;
    cwi_backend *whole = open_list("cpu", 0, true);
    cwi_backend *cut = open_list("cpu/2", 0, true);
    assert_int_equal(cut->device_count, 2);
    for (unsigned position = 0; position < 2; position++) {
        const cw_device *device = &cut->devices[position];
        assert_int_equal(device->position, position);
        assert_int_equal(device->info.index, whole->devices[0].info.index);
        assert_int_equal(device->info.compute_units, whole->devices[0].info.compute_units / 2);
        assert_int_equal(device->info.budget_bytes, whole->devices[0].info.budget_bytes / 2);
        assert_true(device->info.zero_copy && !device->stages);
    }
    assert_int_equal(cut->devices[0].model, cut->devices[1].model);
    assert_int_not_equal(cut->devices[0].model, whole->devices[0].model);
    assert_ptr_not_equal(cw_device_opencl_id(&cut->devices[0]),
                         cw_device_opencl_id(&cut->devices[1]));
    cut->functions->close(cut);
    whole->functions->close(whole);
}

static void a_device_listed_twice_has_two_contexts(void **state)
{
    (void)state;
    cwi_backend *backend = open_list("cpu,cpu,cpu/4:3", 12345, false);
    assert_int_equal(backend->device_count, 3);
    assert_ptr_equal(cw_device_opencl_id(&backend->devices[0]),
                     cw_device_opencl_id(&backend->devices[1]));
    assert_ptr_not_equal(cw_device_opencl_context(&backend->devices[0]),
                         cw_device_opencl_context(&backend->devices[1]));
    assert_int_equal(backend->devices[2].info.compute_units, 1);
    assert_int_equal(backend->devices[2].info.budget_bytes, 12345);
    assert_true(!backend->devices[2].info.zero_copy && backend->devices[2].stages);
    backend->functions->close(backend);
}

/* PoCL's threads may still be releasing the last event. This crashes if they find the sub-device
 * gone, which the scribbling makes certain once it happens. */
static void a_sub_device_can_be_closed_right_after_its_work(void **state)
{
    (void)state;
    (void)mallopt(M_PERTURB, 0xa5);
    for (uint32_t round = 0; round < 1000; round++) {
        rig *own = rig_open(true, NULL, NULL);
        cwi_buffer *buffer = rig_device_buffer(own, sizeof round);
        uint32_t seen = 0;
        rig_write(own, buffer, &round);
        rig_read(own, buffer, &seen);
        rig_close(own);
        assert_int_equal(seen, round);
    }
}

static void threads_go_to_the_near_cores_that_the_process_may_use(void **state)
{
    (void)state;
    static const struct {
        const char *allowed, *near, *bound; /* `bound` is NULL for no binding */
        int node;
    } cases[] = {
        {"0-7", "4-7", "4-7", 1}, {"2-5", "0-3", "2-3", 0}, {"0-7", "0-7", NULL, -1},
        {"0-1", "4-7", NULL, 1},  {"4-5", "4-7", NULL, 1},
    };
    hwloc_topology_t topology = NULL;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(topology, "numa:2 core:4 pu:1"), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    hwloc_cpuset_t near = hwloc_bitmap_alloc();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int node = -1;
        char bound[32];
        hwloc_bitmap_list_sscanf(allowed, cases[i].allowed);
        hwloc_bitmap_list_sscanf(near, cases[i].near);
        assert_int_equal(cwi_cl_narrow_cores(topology, allowed, near, &node),
                         cases[i].bound != NULL);
        assert_int_equal(node, cases[i].node);
        if (cases[i].bound) {
            hwloc_bitmap_list_snprintf(bound, sizeof bound, near);
            assert_string_equal(bound, cases[i].bound);
        }
    }
    hwloc_bitmap_free(near);
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(topology);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_names_kinds_indices_and_pieces),
        cmocka_unit_test(a_malformed_list_is_refused_with_its_entry),
        cmocka_unit_test(a_device_that_is_not_there_is_explained),
        cmocka_unit_test(sub_devices_share_the_cores_and_the_budget),
        cmocka_unit_test(a_device_listed_twice_has_two_contexts),
        cmocka_unit_test(a_sub_device_can_be_closed_right_after_its_work),
        cmocka_unit_test(threads_go_to_the_near_cores_that_the_process_may_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
