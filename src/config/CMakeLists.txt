# toml++ is compiled in from its headers, so nothing that links this needs it at run time.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
tickwise_library(tickwise_config SOURCES config.cpp)
target_include_directories(tickwise_config SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
# It reads one small file at start-up, and optimizing toml++ triples the time to compile it.
target_compile_options(tickwise_config PRIVATE -std=c++17 -O1 -g0)
