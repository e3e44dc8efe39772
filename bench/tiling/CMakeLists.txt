add_executable(clweave-tiling main.c)
target_link_libraries(clweave-tiling PRIVATE bench_harness)

if(CLWEAVE_BUILD_TESTS)
  clweave_add_test(bench_tiling COMMAND clweave-tiling --quick)
endif()
