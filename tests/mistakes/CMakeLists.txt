clwhy_unit_tests(mistakes clwhy_diagnose)

clwhy_check_program(correct-programs correct_programs.cpp)
target_link_libraries(correct-programs PRIVATE example_rig)
add_dependencies(checks example-mistakes)
