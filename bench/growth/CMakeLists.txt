add_executable(clweave-growth main.c machine.c shapes_regions.c shapes_runs.c)
target_link_libraries(clweave-growth PRIVATE bench_harness)

if(CLWEAVE_BUILD_TESTS)
  clweave_add_test(bench_growth COMMAND clweave-growth --quick --repetitions 1
                   --json ${CMAKE_CURRENT_BINARY_DIR}/quick.json)
  clweave_add_test(bench_growth_opencl COMMAND clweave-growth --quick --repetitions 1 --opencl)
endif()
