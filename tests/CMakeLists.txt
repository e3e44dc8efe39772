pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Keeps a test away from the user's caches, and lets PoCL be cut into four sub-devices anywhere.
set(CLWEAVE_TEST_ENVIRONMENT CLWEAVE_CACHE= POCL_MAX_PTHREAD_COUNT=4
                             POCL_CACHE_DIR=${PROJECT_SOURCE_DIR}/build/pocl-cache)

# clweave_test(NAME SOURCES... [LIBRARIES ...] [LABELS ...]): one cmocka program.
function(clweave_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "LIBRARIES;LABELS")
  add_executable(test_${name} ${test_UNPARSED_ARGUMENTS})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE clweave_internal PkgConfig::CMOCKA ${test_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS "${test_LABELS}"
                                          ENVIRONMENT "${CLWEAVE_TEST_ENVIRONMENT}")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
