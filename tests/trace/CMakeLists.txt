add_library(trace_testing OBJECT traces.c story.c)
target_link_libraries(trace_testing PUBLIC clweave_internal PkgConfig::CMOCKA)
target_compile_definitions(trace_testing INTERFACE TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

clweave_test(trace_analysis analysis.c LIBRARIES trace_testing LABELS sanitize)
clweave_test(trace_files files.c LIBRARIES trace_testing LABELS sanitize)
