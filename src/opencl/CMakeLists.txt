# Needs the OpenCL headers only: the recorder and the report must run where no driver is installed.
find_path(OpenCL_INCLUDE_DIR NAMES CL/cl.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clwhy_opencl STATIC ${sources})
clwhy_defaults(clwhy_opencl STANDARD 17)
set_target_properties(clwhy_opencl PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME opencl)
target_include_directories(clwhy_opencl SYSTEM PUBLIC $<BUILD_INTERFACE:${OpenCL_INCLUDE_DIR}>)
