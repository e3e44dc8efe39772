clweave_test(view rig.c test_cases.c test_random.c LIBRARIES test_support
             ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0 LABELS sanitize)
