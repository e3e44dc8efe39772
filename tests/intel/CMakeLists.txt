# The API tests and the demos on a second driver, which .ci/run installs where it can.
set(CLWEAVE_INTEL_RUNTIME ${PROJECT_SOURCE_DIR}/build/intel
    CACHE PATH "Where conda-forge's intel-opencl-rt is, for the tests on it")
file(GLOB icd CONFIGURE_DEPENDS ${CLWEAVE_INTEL_RUNTIME}/etc/OpenCL/vendors/intel*.icd)
if(NOT icd OR CLWEAVE_SANITIZE)
  message(STATUS "The tests on Intel's CPU runtime are left out")
  return()
endif()

# It needs its own C++ library, which would come too late if PoCL or libtiff brought the system's.
set(libraries ${CLWEAVE_INTEL_RUNTIME}/lib)
set(preload LD_PRELOAD=${libraries}/libstdc++.so.6:${libraries}/libgcc_s.so.1)
set(intel ${preload} OCL_ICD_VENDORS=${CLWEAVE_INTEL_RUNTIME}/etc/OpenCL/vendors)

function(intel_test name)
  clweave_add_test(intel_${name} COMMAND ${ARGN} LABELS intel
                   ENVIRONMENT ${intel} CLWEAVE_TEST_DEVICES=cpu,cpu CLWEAVE_DEVICES=cpu,cpu)
  set_tests_properties(intel_${name} PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

foreach(name api_results api_threads api_differential opencl_parts opencl_programs)
  intel_test(${name} test_${name})
endforeach()

# This driver keeps no builds, and each set-up makes them again.
intel_test(api_random test_api_random one_device_on_a_tight_budget)

intel_test(fuse_random test_fuse_random one_device*)
intel_test(fuse_formulas test_fuse_formulas)
intel_test(fuse_sources test_fuse_sources)
intel_test(fuse_exit test_fuse_exit)
set_tests_properties(intel_fuse_random intel_fuse_sources intel_fuse_exit
                     PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/fuse)

foreach(name vector_add heat matrix_product histogram)
  if(TARGET demo_${name})
    intel_test(demo.${name} demo_${name})
  endif()
endforeach()
if(TARGET clweave_command)
  intel_test(demo.job clweave_command run demos/jobs/heat/job.yaml)
endif()

find_file(POCL_ICD pocl.icd PATHS /etc/OpenCL/vendors)
if(POCL_ICD)
  set(vendors ${CMAKE_CURRENT_BINARY_DIR}/vendors)
  file(COPY ${POCL_ICD} ${icd} DESTINATION ${vendors})
  clweave_test(intel_beside_pocl beside_pocl.c LIBRARIES test_support LABELS intel
               ENVIRONMENT OCL_ICD_VENDORS=${vendors} ${preload})
endif()

# Two drivers give two listings, whose facts must agree.
if(POCL_ICD)
  clweave_add_test(intel_derive COMMAND test_derive the_regions_of_* LABELS intel
                   ENVIRONMENT OCL_ICD_VENDORS=${vendors} ${preload} CLWEAVE_TEST_DEVICES=all)
  set_tests_properties(intel_derive PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/derive)
endif()
