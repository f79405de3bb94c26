find_package(Threads REQUIRED)
set_target_properties(clwhy-recorder PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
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
target_link_libraries(clwhy-recorder PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS clwhy-recorder DESTINATION ${CMAKE_INSTALL_LIBDIR}/clwhy)
