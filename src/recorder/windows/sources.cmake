set(system_libraries iphlpapi)
set(system_sources
  ../protocol/windows/meeting.c
  windows/basics.c windows/command_line.c windows/control.c windows/figures.c windows/handles.c
  windows/launch.c windows/link.c windows/pipes.c)
# The runtime would claim the name tell().
add_compile_definitions(NO_OLDNAMES)
