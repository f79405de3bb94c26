clwhy_unit_tests(symbols clwhy_symbols)

find_package(OpenCL REQUIRED)
clwhy_check_program(through_wrapper through_wrapper.cpp)
target_link_libraries(through_wrapper PRIVATE OpenCL::OpenCL)

clwhy_check_program(frames-at frames_at.cpp)
target_compile_options(frames-at PRIVATE -O0)
target_link_libraries(frames-at PRIVATE clwhy_symbols)
