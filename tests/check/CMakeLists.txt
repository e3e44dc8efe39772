clweave_test(check declarations.c LABELS sanitize)
target_compile_definitions(test_check PRIVATE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl")
clweave_add_test(check_separate_memory COMMAND test_check ENVIRONMENT CLWEAVE_ZERO_COPY=0)
