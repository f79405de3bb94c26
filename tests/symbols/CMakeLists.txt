clwhy_unit_tests(symbols clwhy_symbols)

find_package(OpenCL REQUIRED)
clwhy_check_program(through_wrapper through_wrapper.cpp)
target_link_libraries(through_wrapper PRIVATE OpenCL::OpenCL)
