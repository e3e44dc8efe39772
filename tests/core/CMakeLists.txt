clweave_test(core test_box_set.c test_cost.c test_heap.c test_queues.c test_region_map.c LIBRARIES test_support LABELS sanitize)
