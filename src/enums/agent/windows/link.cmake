target_include_directories(tickwise_enums SYSTEM PRIVATE ${JVMTI_INCLUDE_DIR}/win32)
target_link_options(tickwise_enums PRIVATE LINKER:--gc-sections)
