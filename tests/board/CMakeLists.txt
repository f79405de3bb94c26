add_dependencies(checks clwhy-board)

# The driver is libOpenCL.so itself, in a folder of its own.
add_library(small_gpu SHARED EXCLUDE_FROM_ALL small_gpu.c)
set_target_properties(small_gpu PROPERTIES OUTPUT_NAME OpenCL SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY
                                           ${PROJECT_BINARY_DIR}/checks/small-gpu)

clwhy_unit_tests(board clwhy_probe small_gpu)

clwhy_check_program(vector_app vector_app.c)
target_link_libraries(vector_app PRIVATE small_gpu)
