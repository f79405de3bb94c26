clwhy_check_program(steady steady.c)
target_link_libraries(steady PRIVATE OpenCL)
clwhy_unit_tests(long clwhy_diagnose)
