set_target_properties(clwhy-recorder PROPERTIES PREFIX "")
target_sources(clwhy-recorder PRIVATE windows/exports.def)
target_compile_options(clwhy-recorder PRIVATE -Wno-attributes)  # a DLL has no visibilities
target_link_options(clwhy-recorder PRIVATE -Wl,--gc-sections)
install(TARGETS clwhy-recorder RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} ARCHIVE EXCLUDE_FROM_ALL COMPONENT unused)
