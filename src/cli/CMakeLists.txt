pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_executable(tickwise
  main.c
  diff.c
  recorder.c
  enums.c
  enums_output.c
  report.c
  report_output.c
  run.c
  spark.c
  symbolize.c
)
target_link_libraries(tickwise PRIVATE
  PkgConfig::GLIB
  tickwise_recorder
  PkgConfig::JANSSON
  tickwise_enum_jar
  tickwise_report
  tickwise_symbolize
)
tickwise_sanitize(tickwise)
install(TARGETS tickwise)
