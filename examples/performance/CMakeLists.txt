clwhy_example(performance)
target_include_directories(example-performance PRIVATE ${PROJECT_SOURCE_DIR}/include)
