clweave_test(check declarations.c ENVIRONMENT CLWEAVE_INFER=0 LABELS sanitize)
# This one has inference too, which must accept and refuse the same launches.
clweave_add_test(check_separate_memory COMMAND test_check ENVIRONMENT CLWEAVE_ZERO_COPY=0)

# The tests name their kernels from the root of the repository.
set_tests_properties(check check_separate_memory
                     PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
