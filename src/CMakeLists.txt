file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(dependencies OpenCL::OpenCL PkgConfig::UV PkgConfig::HWLOC PkgConfig::JANSSON Threads::Threads m)

add_library(clweave_objects OBJECT ${sources})
set_target_properties(clweave_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                 C_VISIBILITY_PRESET hidden)
target_include_directories(clweave_objects PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                   ${PROJECT_SOURCE_DIR} .)
target_link_libraries(clweave_objects PRIVATE ${dependencies})
include(trace/page/embed.cmake)
clweave_embed_page(clweave_objects)

add_library(clweave SHARED $<TARGET_OBJECTS:clweave_objects>)
add_library(clweave_static STATIC $<TARGET_OBJECTS:clweave_objects>)
foreach(library clweave clweave_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE "$<BUILD_INTERFACE:${dependencies}>")
  set_target_properties(${library} PROPERTIES OUTPUT_NAME clweave)
  add_library(clweave::${library} ALIAS ${library})
endforeach()
set_target_properties(clweave PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# For the tests and benchmarks that reach below the public API.
add_library(clweave_internal INTERFACE)
target_include_directories(clweave_internal INTERFACE . ${PROJECT_SOURCE_DIR})
target_link_libraries(clweave_internal INTERFACE clweave_static ${dependencies})
