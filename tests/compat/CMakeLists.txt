foreach(name conjugate_gradients frame_stream n_body)
  add_executable(compat_${name} ${name}.c)
  target_link_libraries(compat_${name} PRIVATE clweave::clweave PkgConfig::UV m)
  clweave_add_test(compat.${name} COMMAND compat_${name} ENVIRONMENT CLWEAVE_DEVICES=cpu)
  clweave_add_test(compat.${name}.apart COMMAND compat_${name} LABELS sanitize
                   ENVIRONMENT ${CLWEAVE_TWO_DEVICES})
endforeach()

if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  clweave_add_test(compat.interface COMMAND ${CLWEAVE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/interface.py
                                            $<TARGET_FILE:clweave> ${CMAKE_C_COMPILER})
endif()
