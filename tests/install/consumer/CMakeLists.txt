# A project that uses clweave: the installed one, or with -DREPOSITORY=URL one built from source.
cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(clweave GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(clweave)
else()
  find_package(clweave 0.1 REQUIRED)
endif()

add_executable(from_c vector_add.c)
add_executable(from_cpp squares.cpp)
add_executable(from_c_static vector_add.c)
target_link_libraries(from_c clweave::clweave)
target_link_libraries(from_cpp clweave::clweave)
target_link_libraries(from_c_static clweave::clweave_static)
