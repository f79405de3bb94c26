clwhy_unit_tests(profiling clwhy_profile)
target_compile_definitions(profiling_test PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
