# Lays down the compiled part of a wheel: the extension, the command, and the libraries of both.

# Unlike a RUNPATH, an RPATH also serves the libraries that those libraries load.
foreach(target clweave_python clweave_command)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/../clweave.libs)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()
set_target_properties(clweave PROPERTIES INSTALL_RPATH "")
install(TARGETS clweave_python clweave_command DESTINATION clweave)

# A wheel cannot hold links, so each library is copied under the name that it is loaded by. The
# loader is the system's, as it knows the drivers; so are the C and C++ runtimes that those use.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
       MODULES $<TARGET_FILE:clweave_python> EXECUTABLES $<TARGET_FILE:clweave_command>
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(OpenCL|c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
  set(folder ${CMAKE_INSTALL_PREFIX}/clweave.libs)
  file(MAKE_DIRECTORY ${folder})
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    file(COPY_FILE ${library} ${folder}/${name})
  endforeach()
]])
