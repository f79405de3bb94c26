clwhy_check_program(one-kernel one_kernel.cpp)
target_link_libraries(one-kernel PRIVATE example_rig)
