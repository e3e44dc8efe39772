clweave_test(api_meaning test_offsets.c test_processes.c test_reductions.c test_rounding.c
             test_rows.c
             LIBRARIES test_support LABELS sanitize)
set_tests_properties(api_meaning PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
