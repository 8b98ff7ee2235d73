add_executable(example_server server.c)
target_link_libraries(example_server PRIVATE probe m)
