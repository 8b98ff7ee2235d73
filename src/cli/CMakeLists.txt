add_executable(tickwise
  main.c
  diff.c
  report.c
  report_output.c
)
target_link_libraries(tickwise PRIVATE
  PkgConfig::GLIB
  tickwise_report
)
tickwise_sanitize(tickwise)
install(TARGETS tickwise)
