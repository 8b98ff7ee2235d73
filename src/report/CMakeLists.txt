pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

tickwise_library(tickwise_report
  SOURCES
    amount.c
    facts.c
    folded.c
    shares.c
    text.c
    text_tree.c
  LINK tickwise_spark_read PkgConfig::JANSSON m)
