clweave_test(clang_listings rig.c test_cache.c test_failures.c test_macros.c test_options.c
             LIBRARIES test_support LABELS sanitize)

# The folder of drivers is that of the fault tests.
find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
find_file(POCL_ICD pocl.icd PATHS /etc/OpenCL/vendors)
if(OCLGRIND_ICD AND POCL_ICD)
  clweave_test(clang_two_drivers rig.c test_two_drivers.c LIBRARIES test_support
               ENVIRONMENT OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/tests/faults/vendors)
endif()
