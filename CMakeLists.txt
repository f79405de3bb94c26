cmake_minimum_required(VERSION 3.21)
project(clwhy VERSION 0.1.0 DESCRIPTION "Explains slow and failing OpenCL programs" LANGUAGES C CXX)

# A project that embeds this one wants the launch library, without the tool's dependencies.
option(CLWHY_LAUNCH "Build the launch library" ON)
option(CLWHY_RECORDER "Build the recorder and the collector" ${PROJECT_IS_TOP_LEVEL})
option(CLWHY_TOOL "Build the clwhy command" ${PROJECT_IS_TOP_LEVEL})
option(CLWHY_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(CLWHY_TESTS "Build the tests and benchmarks (target `checks`)" OFF)

include(GNUInstallDirs)
include(cmake/targets.cmake)

add_subdirectory(src)
if(CLWHY_EXAMPLES)
  clwhy_add_subdirectories(examples)
endif()
if(CLWHY_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  add_custom_target(checks)
  clwhy_add_subdirectories(tests)
  clwhy_add_subdirectories(bench)
endif()
