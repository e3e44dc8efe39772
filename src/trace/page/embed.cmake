# Joins the report page's files into one document, and compiles that into the library.

# The bytes of `text` and a terminator, as the initialiser of a C array.
function(clweave_c_bytes result text)
  string(HEX "${text}" digits)
  string(REPEAT "." 32 line)
  string(REGEX REPLACE "(${line})" "\\1\n" digits "${digits}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${digits}")
  set(${result} "${bytes}0" PARENT_SCOPE)
endfunction()

function(clweave_embed_page target)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  # The modules become one, so each comes after those that it imports, and no two share a name.
  set(modules units dom series summary model palette view columns charts rows paint details timeline
              search table tables comparison memory fold graph main)
  list(TRANSFORM modules REPLACE "(.+)" "${folder}/\\1.js")
  set(styles page timeline cards)
  list(TRANSFORM styles REPLACE "(.+)" "${folder}/\\1.css")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules} ${styles}
                                         ${folder}/page.html)
  set(script "")
  foreach(module IN LISTS modules)
    file(READ ${module} text)
    string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
    string(APPEND script "${text}")
  endforeach()
  set(style "")
  foreach(sheet IN LISTS styles)
    file(READ ${sheet} text)
    string(APPEND style "${text}")
  endforeach()
  file(READ ${folder}/page.html page)
  string(CONFIGURE "${page}" page @ONLY)

  string(FIND "${page}" "</script></body>" middle)
  string(SUBSTRING "${page}" 0 ${middle} start)
  string(SUBSTRING "${page}" ${middle} -1 end)
  clweave_c_bytes(start "${start}")
  clweave_c_bytes(end "${end}")
  file(CONFIGURE OUTPUT report_page.c @ONLY CONTENT
       "const unsigned char cwi_page_start[] = {@start@};\nconst unsigned char cwi_page_end[] = {@end@};\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/report_page.c)
endfunction()
