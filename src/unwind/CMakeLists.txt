set(parsers cfi.c cursor.c eh_frame.c evaluate.c)
tickwise_library(tickwise_eh_frame SOURCES ${parsers})

# The probe is built with other flags than the recorder, so it compiles these itself.
set(sources ${parsers} bridge.c calls.c code_map.c rule_cache.c step.c walk.c)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(TICKWISE_UNWIND_SOURCES ${sources} PARENT_SCOPE)
