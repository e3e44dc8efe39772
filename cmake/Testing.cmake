# The functions that declare tests.
enable_testing()
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# The system's interpreter comes first, as it is the one that sees the packaged NumPy and Pillow.
find_program(CLWEAVE_PYTHON python3 HINTS /usr/bin REQUIRED)

# Keeps a test away from the user's caches, and lets PoCL be cut into four sub-devices anywhere.
# All builds share PoCL's cache: the sanitizers report its compiler unless that is warm.
set(CLWEAVE_TEST_ENVIRONMENT CLWEAVE_CACHE= POCL_MAX_PTHREAD_COUNT=4
                             POCL_CACHE_DIR=${PROJECT_SOURCE_DIR}/build/pocl-cache)
if(CLWEAVE_SANITIZE)
  list(APPEND CLWEAVE_TEST_ENVIRONMENT
       ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1
       LSAN_OPTIONS=print_suppressions=0:suppressions=${PROJECT_SOURCE_DIR}/tests/support/leaks.supp)
endif()

# Two devices that each have memory of their own, like GPUs.
set(CLWEAVE_TWO_DEVICES CLWEAVE_DEVICES=cpu/2 CLWEAVE_ZERO_COPY=0)

set(CLWEAVE_STAGE ${PROJECT_BINARY_DIR}/stage)

# clweave_add_test(NAME [INSTALLED] COMMAND ... [ENVIRONMENT NAME=VALUE...] [LABELS ...]): any
# command. With INSTALLED it runs after an installation into CLWEAVE_STAGE, which is on its paths.
function(clweave_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test INSTALLED "" "COMMAND;ENVIRONMENT;LABELS")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set(environment ${CLWEAVE_TEST_ENVIRONMENT} ${test_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 LABELS "${test_LABELS}"
                                          ENVIRONMENT "${environment}")
  if(test_INSTALLED)
    set(libraries ${CLWEAVE_STAGE}/${CMAKE_INSTALL_LIBDIR})
    set_property(TEST ${name} PROPERTY FIXTURES_REQUIRED installed)
    set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION
                 PATH=path_list_prepend:${CLWEAVE_STAGE}/bin
                 LD_LIBRARY_PATH=path_list_prepend:${libraries}
                 PKG_CONFIG_PATH=path_list_prepend:${libraries}/pkgconfig)
  endif()
endfunction()

# clweave_test(NAME SOURCES... [LIBRARIES ...] [ENVIRONMENT ...] [LABELS ...]): one cmocka program,
# test_NAME. A sanitizer build makes only those labelled `sanitize`, unless asked for one by name.
function(clweave_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "LIBRARIES;ENVIRONMENT;LABELS")
  add_executable(test_${name} ${test_UNPARSED_ARGUMENTS})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE clweave_internal PkgConfig::CMOCKA ${test_LIBRARIES})
  if(CLWEAVE_SANITIZE AND NOT "sanitize" IN_LIST test_LABELS)
    set_target_properties(test_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  clweave_add_test(${name} COMMAND test_${name} ENVIRONMENT ${test_ENVIRONMENT}
                   LABELS ${test_LABELS})
endfunction()
