clwhy_check_program(bench-mistakes mistakes.cpp)
target_link_libraries(bench-mistakes PRIVATE clwhy_diagnose)
