# find_package(clwhy) provides the target clwhy::launch.

include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/clwhy-targets.cmake)
