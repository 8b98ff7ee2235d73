tickwise_unit_test(ring tickwise_protocol Threads::Threads)

# ThreadSanitizer cannot share a program with AddressSanitizer, so these compile their own copies.
function(thread_sanitized_test name)
  add_executable(threads_${name} ${ARGN} ${PROJECT_SOURCE_DIR}/src/protocol/ring.c)
  target_include_directories(threads_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src/probe/${TICKWISE_SYSTEM})
  target_compile_options(threads_${name} PRIVATE -fsanitize=thread)
  target_link_libraries(threads_${name} PRIVATE PkgConfig::CMOCKA -fsanitize=thread)
  # Older runtimes fail where the kernel randomises more address bits than they expect.
  add_test(NAME threads_${name} COMMAND setarch --addr-no-randomize $<TARGET_FILE:threads_${name}>)
endfunction()

if(TICKWISE_SYSTEM STREQUAL linux)
  set(hook_sources allocations.c channel.c live_blocks.c trace.c linux/basics.c linux/hooks.c)
  list(TRANSFORM hook_sources PREPEND ${PROJECT_SOURCE_DIR}/src/probe/)
  if(TICKWISE_SANITIZE)
    thread_sanitized_test(ring test_ring.c)
    thread_sanitized_test(hooks test_hooks.c ${hook_sources})
  else()
    tickwise_unit_test(hooks probe_handlers probe_service Threads::Threads)
  endif()
endif()
