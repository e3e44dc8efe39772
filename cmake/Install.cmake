# What `cmake --install` lays down, and the Debian package that CPack makes of it.
include(CMakePackageConfigHelpers)

# Plain linker flags, so that a user of the static library has no further packages to find.
set(private_libraries -lOpenCL ${UV_LDFLAGS} ${HWLOC_LDFLAGS} ${JANSSON_LDFLAGS} -pthread -lm)
list(REMOVE_DUPLICATES private_libraries)
target_link_libraries(clweave_static INTERFACE "$<INSTALL_INTERFACE:${private_libraries}>")

install(TARGETS clweave clweave_static EXPORT clweave
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/clweave TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs/ TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/clweave)
install(EXPORT clweave NAMESPACE clweave:: FILE clweave-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(clweave-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/clweave-config-version.cmake DESTINATION ${package_folder})

# Paths count from the file's own folder, so that they hold for `--prefix` and after a move.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN private_libraries " " private_flags)
configure_file(cmake/clweave.pc.in clweave.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clweave.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The clweave project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "pocl-opencl-icd | opencl-icd, clang-16 | clang-19 | clang-18 | clang-17 | clang-15 | clang (>= 1:15)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-opencl-dev, libuv1-dev, libhwloc-dev, libjansson-dev")
include(CPack)
