clwhy_check_program(diff-workload workload.cpp)
target_link_libraries(diff-workload PRIVATE example_rig)
