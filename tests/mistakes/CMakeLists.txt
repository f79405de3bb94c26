clwhy_unit_tests(mistakes clwhy_diagnose)

file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp)
clwhy_check_program(marked-programs ${programs})
target_compile_options(marked-programs PRIVATE -O0)
target_link_libraries(marked-programs PRIVATE example_rig)
add_dependencies(checks example-mistakes)

clwhy_check_program(first-causes first_causes.cpp)
target_compile_options(first-causes PRIVATE -O0)
target_link_libraries(first-causes PRIVATE example_rig)
