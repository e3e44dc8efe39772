add_library(fault_layer SHARED layer.c ledger.c rules.c)
target_include_directories(fault_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(fault_layer PRIVATE Threads::Threads)

add_library(fault_workloads STATIC EXCLUDE_FROM_ALL workloads.c)
target_link_libraries(fault_workloads PUBLIC test_support)

set(layered OPENCL_LAYERS=$<TARGET_FILE:fault_layer>)
clweave_test(faults_recovery recovery.c LIBRARIES fault_workloads fault_layer
             ENVIRONMENT ${layered} LABELS sanitize)

# Each run of the sweep over kernels builds programs, which is too slow under the sanitizers.
add_executable(test_faults_sweep sweep.c)
target_link_libraries(test_faults_sweep PRIVATE fault_workloads fault_layer)
clweave_add_test(faults_sweep_copies COMMAND test_faults_sweep copies* ENVIRONMENT ${layered}
                 LABELS sanitize)
clweave_add_test(faults_sweep_kernels COMMAND test_faults_sweep kernels* ENVIRONMENT ${layered})

clweave_test(faults_heap heap.c ../sim/heap.c LIBRARIES fault_workloads fault_layer
             ENVIRONMENT ${layered})
foreach(function malloc calloc realloc posix_memalign free)
  target_link_options(test_faults_heap PRIVATE LINKER:--wrap=${function})
endforeach()

clweave_test(faults_drivers drivers.c LIBRARIES opencl_rig fault_layer test_support
             ENVIRONMENT ${layered} LABELS sanitize)

# NVIDIA's paths, on PoCL: few events, polling, chosen work-groups and profiling that is switched.
string(JOIN , quirks fails_later_commands -cheap_callbacks chooses_slowly toggles_profiling
       understates_groups mirrors_pinned waits_unflushed)
set(like_nvidia ${layered} CLWEAVE_QUIRKS=${quirks})
clweave_test(like_nvidia_paths like_nvidia.c LIBRARIES opencl_rig fault_layer test_support
             ENVIRONMENT ${like_nvidia} LABELS sanitize)
foreach(name opencl_parts opencl_queues opencl_transfers api_results faults_recovery)
  clweave_add_test(like_nvidia_${name} COMMAND test_${name} ENVIRONMENT ${like_nvidia})
endforeach()
clweave_add_test(like_nvidia_api_random COMMAND test_api_random two_devices_with_their_own_memory
                 ENVIRONMENT ${like_nvidia} POCL_WORK_GROUP_SPECIALIZATION=0)
clweave_add_test(like_nvidia_sweep COMMAND test_faults_sweep copies_survive*
                 ENVIRONMENT ${like_nvidia})
set_tests_properties(like_nvidia_api_results like_nvidia_api_random
                     PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# A folder of drivers that holds just PoCL and Oclgrind.
find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
find_file(POCL_ICD pocl.icd PATHS /etc/OpenCL/vendors)
if(OCLGRIND_ICD AND POCL_ICD)
  set(vendors ${CMAKE_CURRENT_BINARY_DIR}/vendors)
  file(WRITE ${vendors}/oclgrind.icd "${OCLGRIND_ICD}\n")
  file(COPY ${POCL_ICD} DESTINATION ${vendors})
  clweave_test(faults_oclgrind oclgrind.c LIBRARIES fault_workloads
               ENVIRONMENT OCL_ICD_VENDORS=${vendors})
else()
  message(STATUS "The test of two vendors is left out: it needs PoCL and Oclgrind")
endif()
