add_executable(tickwise
  main.c
  diff.c
  recorder.c
  report.c
  report_output.c
  run.c
  spark.c
)
target_link_libraries(tickwise PRIVATE
  PkgConfig::GLIB
  tickwise_recorder
  tickwise_report
)
tickwise_sanitize(tickwise)
install(TARGETS tickwise)
