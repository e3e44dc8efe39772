add_library(trace_testing OBJECT traces.c story.c)
target_link_libraries(trace_testing PUBLIC clweave_internal PkgConfig::CMOCKA)
target_compile_definitions(trace_testing INTERFACE TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

clweave_test(trace_analysis analysis.c LIBRARIES trace_testing LABELS sanitize)
clweave_test(trace_files files.c LIBRARIES trace_testing LABELS sanitize)
clweave_test(trace_findings findings.c LIBRARIES trace_testing LABELS sanitize)
clweave_test(trace_fusion fusion.c LIBRARIES trace_testing LABELS sanitize)
clweave_test(trace_recorded recorded.c LIBRARIES trace_testing LABELS sanitize)
clweave_test(trace_simulated simulated.c LIBRARIES trace_testing LABELS sanitize)
clweave_test(trace_runs runs.c LIBRARIES trace_testing LABELS sanitize)

find_program(CLWEAVE_CHROMIUM NAMES chromium google-chrome)
find_program(CLWEAVE_NPM npm)
if(TARGET clweave_command AND CLWEAVE_CHROMIUM AND CLWEAVE_NPM)
  clweave_add_test(report_page
    COMMAND sh -c "npm ci --no-audit --no-fund --loglevel=error && npm test"
    ENVIRONMENT CHROMIUM=${CLWEAVE_CHROMIUM} CLWEAVE_COMMAND=$<TARGET_FILE:clweave_command>)
  set_tests_properties(report_page PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
elseif(CLWEAVE_BUILD_COMMAND)
  message(NOTICE "The report page's test is left out: it needs chromium and npm")
endif()
