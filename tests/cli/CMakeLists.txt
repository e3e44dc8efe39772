if(NOT TARGET clweave_command)
  return()
endif()

# command_test(NAME [ENVIRONMENT ...] [LABELS ...]): test_NAME.py, on the real command.
function(command_test name)
  clweave_add_test(command_${name}
                   COMMAND ${CLWEAVE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py
                   ENVIRONMENT CLWEAVE_COMMAND=$<TARGET_FILE:clweave_command> ${ARGN})
endfunction()

command_test(options)
command_test(files)
command_test(pictures)
command_test(language)
command_test(mistakes)
command_test(batches)
command_test(items)
command_test(records)
command_test(results)
command_test(simulations)
command_test(overlap LABELS sanitize)
command_test(stops)
command_test(traces)
command_test(recovery FAULT_LAYER=$<TARGET_FILE:fault_layer>)
command_test(demos)

get_target_property(launcher clweave_command CLWEAVE_MPIEXEC)
if(launcher)
  command_test(mpi MPIEXEC=${launcher})
  command_test(hosts MPIEXEC=${launcher})
  set_tests_properties(command_hosts PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=2")
endif()
