tickwise_unit_test(recording tickwise_recorder)
if(TICKWISE_SYSTEM STREQUAL linux)
  tickwise_fuzzer(records tickwise_recorder)
endif()
