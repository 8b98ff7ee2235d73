tickwise_library(tickwise_protocol SOURCES ring.c)
