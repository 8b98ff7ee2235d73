tickwise_fuzzer(spark_read tickwise_report tickwise_symbolize)

if(TICKWISE_SANITIZE)
  find_program(PROTOC protoc REQUIRED)
  execute_process(
    COMMAND ${PROTOC} -I. -I${PROJECT_SOURCE_DIR}/src --encode=layouts.Profile layouts.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    INPUT_FILE ${CMAKE_CURRENT_SOURCE_DIR}/seed.textproto
    OUTPUT_FILE ${PROJECT_BINARY_DIR}/corpus/spark_read/seed
    COMMAND_ERROR_IS_FATAL ANY)
endif()
