if(CLWEAVE_BUILD_BENCH)
  clweave_test(apps_derived exact.c test_derived.c LIBRARIES test_support bench_applications
               ENVIRONMENT ${CLWEAVE_TWO_DEVICES} POCL_WORK_GROUP_SPECIALIZATION=0)
  clweave_test(apps_cramped test_cramped.c LIBRARIES test_support bench_applications
               ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
endif()
