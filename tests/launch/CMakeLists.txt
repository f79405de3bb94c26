if(NOT TARGET clwhy_launch)
  return()
endif()

# test_launch_library.py runs it once for each runtime, so it is no ctest of its own.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
clwhy_check_program(launch_test ${sources})
target_compile_options(launch_test PRIVATE -O0)
target_compile_definitions(launch_test PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures/launch")
target_link_libraries(launch_test PRIVATE GTest::gtest_main clwhy::launch ${CMAKE_DL_LIBS})

clwhy_check_program(launch_differential differential/main.cpp differential/writer.cpp spy.cpp)
target_compile_options(launch_differential PRIVATE -O0)
target_link_libraries(launch_differential PRIVATE GTest::gtest clwhy::launch ${CMAKE_DL_LIBS})
