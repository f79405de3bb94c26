# For scripts/lint. Clang's symbols come from the clang-tidy that loads it.
if(CLWHY_LLVM)
  add_library(own-code-only MODULE EXCLUDE_FROM_ALL own_code_only.cpp)
  clwhy_defaults(own-code-only STANDARD 17)
  target_compile_options(own-code-only PRIVATE -O0 -fno-rtti)
  target_include_directories(own-code-only SYSTEM PRIVATE ${CLWHY_LLVM}/include)
endif()
