add_executable(clweave-reading main.c trial.c)
target_link_libraries(clweave-reading PRIVATE bench_harness)

if(CLWEAVE_BUILD_TESTS)
  clweave_add_test(bench_reading COMMAND clweave-reading --quick --repetitions 1)
endif()
