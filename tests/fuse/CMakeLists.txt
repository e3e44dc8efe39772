# PoCL would otherwise compile each kernel again for every work-group size.
clweave_test(fuse_random rig.c test_random.c LIBRARIES test_support
             ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
set_tests_properties(fuse_random PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
