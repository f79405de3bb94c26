clwhy_check_program(report_shapes shapes.cpp)
target_link_libraries(report_shapes PRIVATE example_rig)

add_library(instant_driver SHARED EXCLUDE_FROM_ALL instant_driver.c)
target_include_directories(instant_driver PRIVATE ${PROJECT_SOURCE_DIR}/tests)
set_target_properties(instant_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/checks)

clwhy_check_program(race_patterns patterns.cpp)
target_link_libraries(race_patterns PRIVATE instant_driver pthread)
