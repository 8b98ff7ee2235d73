cmake_minimum_required(VERSION 3.22)
project(tickwise VERSION 0.1.0 LANGUAGES C CXX)

option(TICKWISE_TESTS "Build the tests, examples and fuzzers" OFF)
option(TICKWISE_BENCH "Build the benchmarks, which need the peers' libraries" OFF)
option(TICKWISE_SANITIZE "Build with AddressSanitizer, UBSan and libFuzzer (needs clang)" OFF)
option(TICKWISE_AGENT_ONLY "Set up only the JVM agent, as for the mod jar" OFF)
option(TICKWISE_WERROR "Treat warnings as errors" OFF)

# The same place as in the build tree, so that one executable finds the probe in both.
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)
include(cmake/Conventions.cmake)

add_subdirectory(src/config)
add_subdirectory(src/enums)
if(TICKWISE_AGENT_ONLY)
  return()
endif()

add_subdirectory(src/unwind)
add_subdirectory(src/protocol)
add_subdirectory(src/probe)
add_subdirectory(src/spark)
add_subdirectory(src/symbols)
add_subdirectory(src/report)
add_subdirectory(src/recorder)
add_subdirectory(src/cli)
add_subdirectory(examples/server)

if(TICKWISE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TICKWISE_BENCH)
  add_subdirectory(bench)
endif()

install(FILES LICENSE TYPE DOC)
