add_library(opencl_rig STATIC EXCLUDE_FROM_ALL rig.c)
target_include_directories(opencl_rig PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(opencl_rig PUBLIC clweave_internal PkgConfig::CMOCKA)

clweave_test(opencl_devices devices.c LIBRARIES opencl_rig)
clweave_test(opencl_programs programs.c LIBRARIES opencl_rig test_support)
clweave_test(opencl_parts parts.c LIBRARIES opencl_rig LABELS sanitize)
clweave_test(opencl_transfers transfers.c LIBRARIES opencl_rig LABELS sanitize)
clweave_test(opencl_queues queues.c LIBRARIES opencl_rig LABELS sanitize)
