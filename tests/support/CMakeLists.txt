# Random graphs, and the main function of test programs.
add_library(test_support STATIC plan_build.c plan_draw.c plan_print.c plan_spans.c
                                scratch.c test.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC clweave_internal PkgConfig::CMOCKA)
