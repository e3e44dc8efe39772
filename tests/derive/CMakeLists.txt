clweave_test(derive test_regions.c test_runs.c LIBRARIES test_support LABELS sanitize)
set_tests_properties(derive PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
