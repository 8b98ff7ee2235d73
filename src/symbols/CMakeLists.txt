find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

tickwise_library(tickwise_symbols
  SOURCES
    decode.c demangle.c file.c image.c module.c table.c text.c ${TICKWISE_SYSTEM}/system.c
  LINK tickwise_eh_frame PkgConfig::GLIB OpenSSL::Crypto ZLIB::ZLIB ${IBERTY_LIBRARY} ${ZYDIS_LIBRARY})

if(NOT WIN32)
  pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
  target_sources(tickwise_symbols PRIVATE elf/image.c elf/relocations.c elf/symbols.c)
  target_link_libraries(tickwise_symbols PUBLIC PkgConfig::LIBELF)
  target_compile_definitions(tickwise_symbols PRIVATE "TICKWISE_IMAGE_FORMATS=&elf_format")
endif()
