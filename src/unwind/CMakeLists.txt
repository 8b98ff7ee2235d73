# The parsers, which the recorder and the fuzzers share with the probe. The probe compiles its own copy.
tickwise_library(tickwise_eh_frame SOURCES cfi.c cursor.c eh_frame.c evaluate.c)
