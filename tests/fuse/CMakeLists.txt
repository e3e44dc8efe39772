# PoCL would otherwise compile each kernel again for every work-group size.
set(one_build POCL_WORK_GROUP_SPECIALIZATION=0)

clweave_test(fuse rig.c test_plans.c test_runs.c LIBRARIES test_support fault_layer LABELS sanitize
             ENVIRONMENT ${one_build} OPENCL_LAYERS=$<TARGET_FILE:fault_layer>)
clweave_test(fuse_random rig.c test_random.c LIBRARIES test_support ENVIRONMENT ${one_build}
             LABELS sanitize)
set_tests_properties(fuse fuse_random PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
