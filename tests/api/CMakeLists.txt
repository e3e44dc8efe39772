# PoCL would otherwise compile each kernel again for every work-group size that is drawn.
set(one_build POCL_WORK_GROUP_SPECIALIZATION=0)

clweave_test(api_random reference.c test_random_graphs.c
             LIBRARIES test_support ENVIRONMENT ${one_build} LABELS sanitize)
clweave_test(api_threads fixture.c test_lifetimes.c test_loop.c test_threads.c
             LIBRARIES test_support ENVIRONMENT ${one_build} LABELS sanitize)
clweave_test(api_results fixture.c test_images.c test_mistakes.c test_splitting.c test_transfers.c
             LIBRARIES test_support LABELS sanitize)
clweave_test(api_files fixture.c test_files.c LIBRARIES test_support ENVIRONMENT ${one_build})
clweave_test(api_stencils test_stencils.c LIBRARIES test_support ENVIRONMENT ${one_build})
clweave_test(api_differential compose.c test_differential.c LIBRARIES test_support)

# The tests name their kernels from the root of the repository.
set_tests_properties(api_files api_random api_results api_threads
                     PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
