set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
include_directories(. ${PROJECT_SOURCE_DIR}/tests/probe/programs)
add_compile_options(-O2 -fno-builtin $<$<COMPILE_LANGUAGE:CXX>:-gcodeview>)

# These have the names and the scenarios of the Linux programs, so that the same tests can run on them.
add_executable(workloads workloads.c)
add_executable(allocations allocations.cpp)
add_executable(hazards hazards.c)
foreach(program workloads allocations)
  target_link_libraries(${program} PRIVATE probe)
endforeach()
# The manifest makes their arguments UTF-8.
foreach(program workloads hazards)
  target_link_libraries(${program} PRIVATE ${PROJECT_BINARY_DIR}/src/cli/manifest.o)
  add_dependencies(${program} tickwise)
endforeach()

foreach(variant IN ITEMS "first;24" "second;520")
  list(GET variant 0 name)
  list(GET variant 1 padding)
  add_library(${name} MODULE ${PROJECT_SOURCE_DIR}/tests/probe/programs/library.c)
  target_compile_definitions(${name} PRIVATE WORK=${name}_work PADDING=${padding})
endforeach()

# The probe's own objects, to be called directly.
function(program_with_probe_inside name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE probe_handlers probe_service dbghelp ntdll)
endfunction()

program_with_probe_inside(walker walker.c frames.s)
set_source_files_properties(frames.s PROPERTIES LANGUAGE C COMPILE_OPTIONS "-xassembler;-Qunused-arguments")
program_with_probe_inside(time_probe ${PROJECT_SOURCE_DIR}/bench/windows/time_probe.c)
