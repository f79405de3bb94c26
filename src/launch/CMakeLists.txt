find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

# On some boards libOpenCL is the driver itself, and has only OpenCL 1.1's entry points.
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES OpenCL::OpenCL)
check_cxx_source_compiles(
  "#define CL_TARGET_OPENCL_VERSION 120
   #include <CL/cl.h>
   int main() { return clEnqueueBarrierWithWaitList(0, 0, 0, 0); }"
  CLWHY_LINKS_OPENCL_1_2)
unset(CMAKE_REQUIRED_LIBRARIES)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clwhy_launch STATIC ${sources})
add_library(clwhy::launch ALIAS clwhy_launch)
clwhy_defaults(clwhy_launch STANDARD 17)
set_target_properties(clwhy_launch PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME launch)
target_compile_features(clwhy_launch PUBLIC cxx_std_17)
target_compile_definitions(clwhy_launch PRIVATE
  CLWHY_LINKS_OPENCL_1_2=$<BOOL:${CLWHY_LINKS_OPENCL_1_2}>)
target_include_directories(clwhy_launch PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(clwhy_launch PUBLIC OpenCL::OpenCL Threads::Threads PRIVATE clwhy_opencl)
if(WIN32)
  # Keeps the macros of <windows.h> from the other sources.
  set_source_files_properties(system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_definitions(clwhy_launch PRIVATE _CRT_SECURE_NO_WARNINGS)
endif()

# A parent project needs it only if it installs a library that links this one.
option(CLWHY_INSTALL "Install the launch library" ${PROJECT_IS_TOP_LEVEL})
if(CLWHY_INSTALL)
  include(${PROJECT_SOURCE_DIR}/cmake/launch_package.cmake)
endif()
