if(TARGET clweave_jobs)
  add_executable(batch-plain-loop plain_loop.c)
  target_link_libraries(batch-plain-loop PRIVATE clweave_jobs OpenCL::OpenCL)
endif()
