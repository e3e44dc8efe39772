clweave_add_subdirectories()

# clweave_demo(NAME [LIBRARY]...): builds NAME.c as demo_NAME, on the public API alone.
function(clweave_demo name)
  add_executable(demo_${name} ${name}.c)
  target_link_libraries(demo_${name} PRIVATE clweave::clweave m ${ARGN})
endfunction()

clweave_demo(vector_add)
clweave_demo(heat)
clweave_demo(matrix_product)
clweave_demo(histogram)
clweave_demo(service PkgConfig::UV)

pkg_check_modules(CLBLAST IMPORTED_TARGET clblast)
if(CLBLAST_FOUND)
  clweave_demo(cholesky PkgConfig::CLBLAST OpenCL::OpenCL)
endif()
