# Puts what a cross build for Windows needs where the modules' usual searches find it.

option(CLWHY_BOARD "Build only what records" OFF)
set(CLWHY_KERNEL_HELPER OFF CACHE BOOL "Debian has no clang libraries for Windows")

set(parts headers)
if(NOT CLWHY_BOARD AND (CLWHY_TOOL OR NOT DEFINED CLWHY_TOOL))
  list(APPEND parts libraries)
endif()
if(CLWHY_TESTS)
  list(APPEND parts googletest)
endif()
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/windows-dependencies ${parts}
                OUTPUT_VARIABLE printed OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
set(CLWHY_WINDOWS_PREFIX ${printed} CACHE INTERNAL "Packaging takes licences from here")

list(PREPEND CMAKE_FIND_ROOT_PATH ${CLWHY_WINDOWS_PREFIX})
include_directories(SYSTEM ${CLWHY_WINDOWS_PREFIX}/include)
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)  # never a DLL's import library
