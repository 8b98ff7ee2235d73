add_executable(tickwise
  main.c
)
target_link_libraries(tickwise PRIVATE
  PkgConfig::GLIB
)
tickwise_sanitize(tickwise)
install(TARGETS tickwise)
