# Needs libc alone, so that the recorder can link it.
add_library(clwhy_text_core STATIC quantity.cpp secrets.cpp)
clwhy_defaults(clwhy_text_core)
set_target_properties(clwhy_text_core PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                 CXX_VISIBILITY_PRESET hidden)
target_compile_options(clwhy_text_core PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics)

# Needs no {fmt}, so that a board can have it.
add_library(clwhy_text_plain STATIC parse.cpp paths.cpp words.cpp)
clwhy_defaults(clwhy_text_plain)
target_link_libraries(clwhy_text_plain PUBLIC clwhy_text_core clwhy_os)

if(CLWHY_TOOL)
  find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
  add_library(clwhy_text STATIC patterns.cpp units.cpp fmt_library.cpp)
  clwhy_defaults(clwhy_text)
  target_link_libraries(clwhy_text PUBLIC clwhy_text_plain)
  target_include_directories(clwhy_text SYSTEM PUBLIC ${FMT_INCLUDE_DIR})
  set_source_files_properties(fmt_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
