clwhy_check_program(made-up-run made_up_run.cpp)
target_include_directories(made-up-run PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(made-up-run PRIVATE -O1)
target_link_libraries(made-up-run PRIVATE clwhy_model)
