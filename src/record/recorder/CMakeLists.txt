# The library that is injected into programs. It needs libc alone: the C driver links it, so that
# any use of the C++ runtime fails the build, and the unwinder is libgcc's, static and hidden.
clwhy_find_sources(sources)
add_library(clwhy-recorder SHARED ${sources})
clwhy_defaults(clwhy-recorder)
set_target_properties(clwhy-recorder PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  LINKER_LANGUAGE C)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
target_compile_options(clwhy-recorder PRIVATE
  -fno-exceptions -fno-rtti -fno-threadsafe-statics -funwind-tables -fno-strict-aliasing
  -ffunction-sections -fdata-sections -Wno-ignored-attributes)
# In every kind of build: unoptimised, it would keep calls to the C++ runtime's bounds checks.
target_compile_options(clwhy-recorder PRIVATE -O2)
# Copying two words as one vector stalls on the separate stores that have just written them.
target_compile_options(clwhy-recorder PRIVATE -fno-tree-slp-vectorize)
target_link_libraries(clwhy-recorder PRIVATE clwhy_drain)
include(${CLWHY_SYSTEM}/link.cmake)
install(FILES ${PROJECT_SOURCE_DIR}/include/clwhy/ranges.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/clwhy)
