find_package(OpenCL REQUIRED)

clwhy_check_program(trace_dump trace_dump.cpp)
target_link_libraries(trace_dump PRIVATE clwhy_trace)

clwhy_unit_tests(recorder)

file(GLOB scenes CONFIGURE_DEPENDS scenes/*.cpp)
clwhy_check_program(recorder_scenes ${scenes})
target_compile_options(recorder_scenes PRIVATE -O0 -g)
target_include_directories(recorder_scenes PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(recorder_scenes PRIVATE example_rig ${CMAKE_DL_LIBS})

function(recorder_test_library name source)
  add_library(${name} SHARED EXCLUDE_FROM_ALL ${source})
  clwhy_defaults(${name})
  target_compile_options(${name} PRIVATE -g1)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS} ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/checks)
  add_dependencies(checks ${name})
endfunction()

# Every way of reaching OpenCL runs the same few calls.
clwhy_check_program(loading_host loading/host.c)
target_link_libraries(loading_host PRIVATE ${CMAKE_DL_LIBS})
clwhy_check_program(loading_linked loading/linked.c loading/plugin.c)
target_link_libraries(loading_linked PRIVATE OpenCL::OpenCL)
clwhy_check_program(loading_asan loading/linked.c loading/plugin.c)
target_link_libraries(loading_asan PRIVATE OpenCL::OpenCL -fsanitize=address)
target_compile_options(loading_asan PRIVATE -fsanitize=address)
recorder_test_library(loading_plugin loading/plugin.c OpenCL::OpenCL)
recorder_test_library(loading_joiner "loading/plugin.c;loading/joiner.c" OpenCL::OpenCL)
recorder_test_library(loading_neighbour loading/neighbour.c)

# Scripted, for what no real runtime at hand does.
recorder_test_library(lazy_driver loading/lazy_driver.c)
set_target_properties(lazy_driver PROPERTIES OUTPUT_NAME OpenCL-lazy)
clwhy_check_program(lazy_driver_user loading/lazy_driver_user.c)
target_link_libraries(lazy_driver_user PRIVATE lazy_driver ${CMAKE_DL_LIBS} -pthread)
