# The library that is injected into programs. It needs libc alone: the C driver links it, so that
# any use of the C++ runtime fails the build, and the unwinder is libgcc's, static and hidden.
find_package(Threads REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(clwhy-recorder SHARED ${sources})
clwhy_defaults(clwhy-recorder)
set_target_properties(clwhy-recorder PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  LINKER_LANGUAGE C
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
target_compile_options(clwhy-recorder PRIVATE
  -fno-exceptions -fno-rtti -fno-threadsafe-statics -funwind-tables -fno-strict-aliasing
  -ffunction-sections -fdata-sections -Wno-ignored-attributes)
# In every kind of build: unoptimised, it would keep calls to the C++ runtime's bounds checks.
target_compile_options(clwhy-recorder PRIVATE -O2)
# Copying two words as one vector stalls on the separate stores that have just written them.
target_compile_options(clwhy-recorder PRIVATE -fno-tree-slp-vectorize)
target_link_options(clwhy-recorder PRIVATE
  -static-libgcc
  # Zig takes these only in this form.
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  -Wl,--gc-sections,-z,nodelete,-z,now,-z,defs)
# See linux/unwind.cpp. Zig brings an unwinder of its own.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU OR NOT CMAKE_CROSSCOMPILING)
  set_source_files_properties(linux/unwind.cpp PROPERTIES COMPILE_DEFINITIONS CLWHY_WRAPS_FIND_FDE)
  target_link_options(clwhy-recorder PRIVATE LINKER:--wrap=_Unwind_Find_FDE)
endif()
target_link_libraries(clwhy-recorder PRIVATE clwhy_drain Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS clwhy-recorder DESTINATION ${CMAKE_INSTALL_LIBDIR}/clwhy)
install(FILES ${PROJECT_SOURCE_DIR}/include/clwhy/ranges.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/clwhy)
