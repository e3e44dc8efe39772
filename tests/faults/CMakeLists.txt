add_library(fault_layer SHARED layer.c ledger.c rules.c)
target_include_directories(fault_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(fault_layer PRIVATE Threads::Threads)

foreach(suite sweep recovery)
  clweave_test(faults_${suite} ${suite}.c workloads.c LIBRARIES test_support fault_layer
               ENVIRONMENT OPENCL_LAYERS=$<TARGET_FILE:fault_layer> LABELS sanitize)
endforeach()

# A folder of drivers that holds just PoCL and Oclgrind.
find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
find_file(POCL_ICD pocl.icd PATHS /etc/OpenCL/vendors)
if(OCLGRIND_ICD AND POCL_ICD)
  set(vendors ${CMAKE_CURRENT_BINARY_DIR}/vendors)
  file(WRITE ${vendors}/oclgrind.icd "${OCLGRIND_ICD}\n")
  file(COPY ${POCL_ICD} DESTINATION ${vendors})
  clweave_test(faults_oclgrind oclgrind.c workloads.c LIBRARIES test_support
               ENVIRONMENT OCL_ICD_VENDORS=${vendors})
else()
  message(STATUS "The test of two vendors is left out: it needs PoCL and Oclgrind")
endif()
