add_executable(clweave-fusion main.c on_clweave.c on_opencl.c workloads.c)
target_link_libraries(clweave-fusion PRIVATE bench_harness)

if(CLWEAVE_BUILD_TESTS)
  clweave_add_test(bench_fusion COMMAND clweave-fusion --quick stages)
endif()
