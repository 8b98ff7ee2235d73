# nodelete: the JVM would unload the library with the mod's class loader, while its hook is still set.
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(tickwise_enums PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${exports},--gc-sections,-z,nodelete,-z,defs)
set_target_properties(tickwise_enums PROPERTIES LINK_DEPENDS ${exports})
