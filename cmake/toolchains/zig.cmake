# Zig's Clang links against any glibc release and brings its own static C++ library, so the result
# runs on boards whose own compilers predate C++20. Set `zig_target` before including this.
set(CMAKE_SYSTEM_NAME Linux)
find_program(CLWHY_ZIG NAMES $ENV{ZIG} zig python-zig REQUIRED)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CLWHY_ZIG)

set(CMAKE_C_COMPILER ${CLWHY_ZIG} cc -target ${zig_target}.2.19 ${zig_cpu})
set(CMAKE_CXX_COMPILER ${CLWHY_ZIG} c++ -target ${zig_target}.2.19 ${zig_cpu})
foreach(language C CXX)
  set(CMAKE_${language}_ARCHIVE_CREATE "\"${CLWHY_ZIG}\" ar qcs <TARGET> <OBJECTS>")
  set(CMAKE_${language}_ARCHIVE_FINISH "")
  # Zig keeps debug information unless told otherwise, and the host's strip may not know the target.
  set(CMAKE_${language}_FLAGS_INIT "-O2 -s")
endforeach()
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -lunwind)  # for the recorder, which is linked as C
