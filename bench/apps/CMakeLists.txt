# Each programs/NAME.cl becomes the string NAME_source, so that the benchmark is one file to carry.
file(GLOB kernel_files CONFIGURE_DEPENDS programs/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
set(definitions "")
foreach(path ${kernel_files})
  cmake_path(GET path STEM name)
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
  string(APPEND definitions "const char ${name}_source[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT sources.c CONTENT "${definitions}")

# The applications are a library, as a test runs them too.
file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
add_library(bench_applications STATIC ${programs} cramped.c inputs.c on_clweave.c pass.c
                                      ${CMAKE_CURRENT_BINARY_DIR}/sources.c)
target_link_libraries(bench_applications PUBLIC bench_harness)

add_executable(clweave-apps main.c measure.c on_opencl.c rows.c show.c)
target_link_libraries(clweave-apps PRIVATE bench_applications)

if(CLWEAVE_BUILD_TESTS)
  clweave_add_test(bench_apps COMMAND clweave-apps --quick --devices cpu --repetitions 1 --phases
                   --limit 120 --json ${CMAKE_CURRENT_BINARY_DIR}/quick.json)
endif()
