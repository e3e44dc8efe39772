clweave_add_subdirectories()

add_executable(clweave-bench main.c on_clweave.c on_opencl.c race.c rows_device.c rows_granularity.c
               rows_heat.c rows_scale.c rows_simulated.c rows_together.c table.c worker.c workload.c)
target_link_libraries(clweave-bench PRIVATE clweave_internal)

pkg_search_module(STARPU IMPORTED_TARGET starpu-1.3 starpu-1.4)
target_compile_definitions(clweave-bench PRIVATE BENCH_HAS_STARPU=$<BOOL:${STARPU_FOUND}>)
if(STARPU_FOUND)
  target_sources(clweave-bench PRIVATE on_starpu.c)
  target_link_libraries(clweave-bench PRIVATE PkgConfig::STARPU)
endif()

if(CLWEAVE_BUILD_TESTS AND CLWEAVE_BUILD_COMMAND)
  # Every row at a tiny size: the results are verified, and no figure is judged.
  clweave_add_test(bench COMMAND clweave-bench --quick --no-gpu --repetitions 1 --limit 120
                   --starpu lws,2 --json ${CMAKE_CURRENT_BINARY_DIR}/quick.json
                   ENVIRONMENT STARPU_HOME=${CMAKE_CURRENT_BINARY_DIR})
  # These rows are in virtual time, which is the same on every machine.
  clweave_add_test(sim_bounds COMMAND clweave-bench --strict --limit 120 stencil-[48] cholesky-* batch-*
                   heat-*)
endif()
