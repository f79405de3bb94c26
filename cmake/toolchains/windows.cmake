# Windows on x86-64, with Debian's mingw-w64: see scripts/packages/windows.txt.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
# GNU's archiver takes minutes over the many sections of C++ objects.
set(CMAKE_AR llvm-ar-14 CACHE STRING "Archiver")
set(CMAKE_RANLIB llvm-ranlib-14 CACHE STRING "Archive indexer")

# Bit fields are laid out as on Linux, and a unity file has more sections than plain COFF allows.
set(CMAKE_C_FLAGS_INIT -mno-ms-bitfields)
set(CMAKE_CXX_FLAGS_INIT "-mno-ms-bitfields -Wa,-mbig-obj")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -static)
endforeach()

set(CMAKE_FIND_ROOT_PATH /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_PROJECT_clwhy_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/../windows/dependencies.cmake)
