clweave_test(packed_rules test_layouts.c test_subscripts.c LIBRARIES test_support LABELS sanitize)
clweave_test(packed_launches test_launches.c LIBRARIES test_support
             ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
set_tests_properties(packed_launches PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
