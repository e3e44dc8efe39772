set(CLWEAVE_MPI AUTO CACHE STRING "Spread batches over MPI ranks: ON, OFF, or AUTO if MPI is found")

pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(TIFF REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
find_library(CSV_LIBRARY csv REQUIRED)
if(CLWEAVE_MPI STREQUAL AUTO)
  find_package(MPI QUIET COMPONENTS C)
elseif(CLWEAVE_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
endif()

# All that reads jobs and files and runs one item, which the fuzz targets and a benchmark use too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS support/*.c files/*.c job/*.c items/*.c records/*.c
                                            table/*.c across/*.c checkpoint/*.c run/*.c)
add_library(clweave_jobs STATIC ${sources})
target_include_directories(clweave_jobs PUBLIC . ${PROJECT_SOURCE_DIR})
target_link_libraries(clweave_jobs PUBLIC clweave::clweave Threads::Threads m
                                   PRIVATE PkgConfig::YAML PkgConfig::PNG PkgConfig::TIFF
                                           PkgConfig::JPEG PkgConfig::EXPAT PkgConfig::JANSSON
                                           PkgConfig::UV ${CSV_LIBRARY})

file(GLOB sources CONFIGURE_DEPENDS main.c batch/*.c commands/*.c)
list(FILTER sources EXCLUDE REGEX "/ranks_[a-z]+\\.c$")
add_executable(clweave_command ${sources})
set_target_properties(clweave_command PROPERTIES OUTPUT_NAME clweave)
target_link_libraries(clweave_command PRIVATE clweave_jobs PkgConfig::JANSSON PkgConfig::UV)
if(MPI_C_FOUND)
  target_sources(clweave_command PRIVATE batch/ranks_mpi.c)
  target_link_libraries(clweave_command PRIVATE MPI::MPI_C)
  set_target_properties(clweave_command PROPERTIES CLWEAVE_MPIEXEC ${MPIEXEC_EXECUTABLE})
else()
  target_sources(clweave_command PRIVATE batch/ranks_alone.c)
endif()

if(CLWEAVE_INSTALL)
  install(TARGETS clweave_command)
  install(FILES clweave.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES job.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/clweave)
endif()
