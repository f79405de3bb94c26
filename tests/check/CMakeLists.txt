clwhy_check_program(launch-list launch_list.cpp)
target_link_libraries(launch-list PRIVATE example_rig)
