clwhy_check_program(launch-list launch_list.cpp)
target_link_libraries(launch-list PRIVATE example_rig)
clwhy_check_program(host-cases host_cases.cpp)
target_link_libraries(host-cases PRIVATE example_rig -pthread)
