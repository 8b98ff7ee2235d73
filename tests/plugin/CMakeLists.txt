add_executable(standin_host standin/host.cpp)
target_include_directories(standin_host PRIVATE ../probe/programs ../probe/programs/linux)
target_compile_options(standin_host PRIVATE -std=c++17 -O2 -g0 -fomit-frame-pointer)
target_link_options(standin_host PRIVATE -s)
target_link_libraries(standin_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# Named as Endstone names its copy of a plugin's library.
add_library(standin_shops MODULE standin/shops.c)
set_target_properties(standin_shops PROPERTIES PREFIX "" OUTPUT_NAME endstone_shops-1f3a5c7e9b2d4680)
