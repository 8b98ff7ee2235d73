tickwise_fuzzer(python_records tickwise_recorder)

if(TICKWISE_SYSTEM STREQUAL linux)
  add_executable(python_host programs/host.c)
  target_link_libraries(python_host PRIVATE probe Threads::Threads ${CMAKE_DL_LIBS})
  add_library(native_plugin MODULE programs/plugin.c)
  add_executable(line_of programs/line_of.c)
  target_link_libraries(line_of PRIVATE tickwise_recorder)
endif()
