tickwise_fuzzer(spark_read tickwise_report)

if(TICKWISE_SANITIZE)
  find_program(PROTOC protoc REQUIRED)
  execute_process(
    COMMAND ${PROTOC} -I. -I${PROJECT_SOURCE_DIR}/src --encode=layouts.Profile layouts.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    INPUT_FILE ${CMAKE_CURRENT_SOURCE_DIR}/seed.textproto
    OUTPUT_FILE ${PROJECT_BINARY_DIR}/corpus/spark_read/seed
    COMMAND_ERROR_IS_FATAL ANY)
else()
  # Gives clang-tidy the fuzzer's include paths.
  add_library(lint_fuzz_spark_read OBJECT EXCLUDE_FROM_ALL fuzz_spark_read.c)
  target_link_libraries(lint_fuzz_spark_read PRIVATE tickwise_report)
endif()
