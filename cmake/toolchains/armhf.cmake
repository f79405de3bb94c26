# ARMv7 with hardware floating point, for glibc 2.19 and later.
set(CMAKE_SYSTEM_PROCESSOR arm)
set(zig_target arm-linux-gnueabihf)
set(zig_cpu -mcpu=generic+v7a+vfp3d16+thumb2-neon-d32)
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)
