add_executable(name_addresses name_addresses.c)
target_link_libraries(name_addresses PRIVATE tickwise_symbols)
tickwise_sanitize(name_addresses)

tickwise_unit_test(symbol_text tickwise_symbols)
tickwise_fuzzer(symbol_files tickwise_symbols)
tickwise_fuzzer(symbol_text tickwise_symbols)

if(TICKWISE_SANITIZE)
  set(corpus ${PROJECT_BINARY_DIR}/corpus)
  file(WRITE ${corpus}/symbol_text/msvc [[??$run@V<lambda_1>@?0??load@Level@@QEAAXXZ@$0A@@Task@@QEBAHAEBV0@P6AXH@Z@Z]])
  file(WRITE ${corpus}/symbol_text/signature "virtual void world::Level<T>::tick(int) const [with T = int]")
  file(WRITE ${corpus}/symbol_files/csv "# sha256\n\"Name\",\"Location\",\"Function Size\"\n\"a\\,b\",\"00101139\",\"7\"\n")
  file(WRITE ${corpus}/symbol_files/nm "0000000000001139 0000000000000007 T main\n U free\nrun 1140 f\n")
  file(WRITE ${corpus}/symbol_files/idc "#include <idc.idc>\n\tset_name\t(0X1139,\t\"main\");\n")
  add_custom_command(
    OUTPUT ${corpus}/symbol_files/game.pdb
    COMMAND ${CMAKE_CXX_COMPILER} -O2 -s -Wl,-z,noseparate-code ${CMAKE_CURRENT_SOURCE_DIR}/game.cpp -o game
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build_for_windows.sh ${CMAKE_CURRENT_BINARY_DIR}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_BINARY_DIR}/game.exe ${CMAKE_CURRENT_BINARY_DIR}/game.pdb .
    WORKING_DIRECTORY ${corpus}/symbol_files
    DEPENDS game.cpp build_for_windows.sh)
  add_custom_target(symbol_files_corpus ALL DEPENDS ${corpus}/symbol_files/game.pdb)
endif()
