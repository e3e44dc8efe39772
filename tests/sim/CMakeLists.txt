add_library(simulation STATIC access.c bodies.c hazards.c heap.c machine.c peek.c planted.c reference.c
                              loops.c protocol.c runs.c simulation.c user.c verdict.c)
target_link_libraries(simulation PUBLIC test_support)
foreach(function malloc calloc realloc posix_memalign free)
  target_link_options(simulation INTERFACE LINKER:--wrap=${function})
endforeach()

add_executable(simulate simulate.c)
target_link_libraries(simulate PRIVATE simulation)

# A simulation has one thread, so the thread sanitizer would only slow it down.
if(NOT CLWEAVE_SANITIZE STREQUAL "thread")
  set(labels sanitize)
endif()
set(seeds 10000)
if(CLWEAVE_SANITIZE)
  set(seeds 2000)
endif()
clweave_add_test(sim_seeds COMMAND simulate 1 ${seeds} LABELS ${labels})
clweave_test(sim_checker test_checker.c LIBRARIES simulation)
clweave_test(sim_behaviour rig.c test_counts.c test_following.c test_learning.c test_packing.c
             test_pressure.c test_recovery.c test_sharing.c test_tiling.c
             LIBRARIES test_support LABELS ${labels})
clweave_test(sim_stencils grids.c rig.c test_bands.c test_staggers.c
             LIBRARIES test_support LABELS ${labels})
