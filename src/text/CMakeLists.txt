find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
clwhy_module(text)
target_include_directories(clwhy_text SYSTEM PUBLIC ${FMT_INCLUDE_DIR})
set_source_files_properties(fmt_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
