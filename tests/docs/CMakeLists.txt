foreach(name vector_add heat matrix_product histogram cholesky)
  if(TARGET demo_${name})
    clweave_add_test(demo.${name} COMMAND demo_${name} ENVIRONMENT ${CLWEAVE_TWO_DEVICES})
  endif()
endforeach()
if(TARGET demo_service)
  clweave_add_test(demo.service COMMAND ${CLWEAVE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/service_test.py
                                        $<TARGET_FILE:demo_service>
                   ENVIRONMENT ${CLWEAVE_TWO_DEVICES})
endif()

if(CLWEAVE_INSTALL AND CLWEAVE_BUILD_COMMAND)
  # Without the Python package, the examples in Python are left out.
  set(package_folder "")
  if(TARGET clweave_python)
    set(package_folder ${PROJECT_BINARY_DIR}/python)
  endif()
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md)
  foreach(page ${pages})
    cmake_path(GET page STEM name)
    clweave_add_test(docs.${name} INSTALLED
                     COMMAND ${CLWEAVE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/examples.py ${page}
                     ENVIRONMENT CLWEAVE_PYTHON=${CLWEAVE_PYTHON} PYTHONPATH=${package_folder})
  endforeach()
endif()
