# Joins the page, its style, its scripts and the libraries into one C array, which is empty without
# the libraries. Run with -P, and with OUTPUT, D3 and FLAME_GRAPH set.
cmake_minimum_required(VERSION 3.22)

function(join result)
  foreach(path IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    file(READ ${path} text)
    string(APPEND joined "${text}\n")
  endforeach()
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

set(page "")
if(D3 AND FLAME_GRAPH)
  join(template page.html)
  join(STYLE page.css)
  join(LICENSES ${D3}/LICENSE ${FLAME_GRAPH}/LICENSE)
  join(LIBRARIES ${D3}/dist/d3.min.js ${FLAME_GRAPH}/dist/d3-flamegraph.umd.min.js)
  join(SCRIPT tree.js words.js flame.js timeline.js table.js page.js)
  string(CONFIGURE "${template}" page @ONLY)
endif()

string(HEX "${page}" hex)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE ${OUTPUT} "#include <stddef.h>
const unsigned char report_page[] = {${bytes}0};
const size_t report_page_size = sizeof report_page - 1;
")
