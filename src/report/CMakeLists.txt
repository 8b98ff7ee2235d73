set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/report/pprof.pb-c.c ${generated}/report/pprof.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${PROJECT_SOURCE_DIR}/src --c_out=${generated} report/pprof.proto
  DEPENDS pprof.proto)

include(page/Libraries.cmake)
file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT ${generated}/report/page.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${generated}/report/page.c -DD3=${d3} -DFLAME_GRAPH=${flame_graph}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/page/Embed.cmake
  DEPENDS ${page_files})

tickwise_library(tickwise_report
  SOURCES
    ${generated}/report/page.c
    ${generated}/report/pprof.pb-c.c
    amount.c
    deflater.c
    diff.c
    facts.c
    folded.c
    html.c
    merge.c
    pprof.c
    shares.c
    text.c
    text_diff.c
    text_tree.c
  LINK tickwise_spark_read m)
