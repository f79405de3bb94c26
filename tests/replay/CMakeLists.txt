clwhy_unit_tests(replay clwhy_repro clwhy_tune)

clwhy_check_program(replay_cases awkward_cases.cpp data_cases.cpp object_cases.cpp program_cases.cpp)
target_link_libraries(replay_cases PRIVATE example_rig)
