# Needs libc alone: a recorder without a launcher links it too, and is its own collector.
clwhy_module(drain clwhy_os_core clwhy_text_core)
set_target_properties(clwhy_drain PROPERTIES POSITION_INDEPENDENT_CODE ON
                                             CXX_VISIBILITY_PRESET hidden)
target_compile_options(clwhy_drain PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics)
target_compile_definitions(clwhy_drain PUBLIC CLWHY_VERSION="${PROJECT_VERSION}")
