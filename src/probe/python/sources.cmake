list(APPEND handler_sources
  python/chain.c python/describe.c python/interpreter.c python/methods.c python/names.c python/objects.c
  python/pools.c python/prefetch.c python/stack.c)
list(APPEND service_sources python/builtins.c)
