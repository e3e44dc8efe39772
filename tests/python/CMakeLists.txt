if(NOT TARGET clweave_python)
  return()
endif()

clweave_add_test(python COMMAND ${CLWEAVE_PYTHON} -m pytest -q -p no:cacheprovider
                                ${CMAKE_CURRENT_SOURCE_DIR}
                 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)

# pip fetches scikit-build-core for this one.
clweave_add_test(python.wheel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wheel.sh ${CLWEAVE_PYTHON}
                                      ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/wheel
                 ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
