# Any x86-64, for glibc 2.19 and later.
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(zig_target x86_64-linux-gnu)
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)
