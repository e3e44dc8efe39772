# PoCL would otherwise compile each kernel again for every work-group size.
set(one_build POCL_WORK_GROUP_SPECIALIZATION=0)
set(layered ${one_build} OPENCL_LAYERS=$<TARGET_FILE:fault_layer>)

clweave_test(fuse rig.c test_plans.c test_runs.c LIBRARIES test_support fault_layer
             ENVIRONMENT ${layered} LABELS sanitize)
clweave_test(fuse_random rig.c test_random.c LIBRARIES test_support ENVIRONMENT ${one_build})
clweave_test(fuse_formulas rig.c formula.c test_formulas.c LIBRARIES test_support)
clweave_test(fuse_simulated ../sim/rig.c simulated.c test_simulated.c LIBRARIES test_support
             LABELS sanitize)
clweave_test(fuse_sources rig.c test_sources.c LIBRARIES test_support)
clweave_test(fuse_exit rig.c exit.c LIBRARIES test_support)
clweave_test(fuse_failures rig.c test_failures.c ../sim/heap.c LIBRARIES test_support fault_layer
             ENVIRONMENT ${layered})
foreach(function malloc calloc realloc posix_memalign free)
  target_link_options(test_fuse_failures PRIVATE LINKER:--wrap=${function})
endforeach()
set_tests_properties(fuse fuse_random fuse_sources fuse_exit fuse_failures
                     PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
