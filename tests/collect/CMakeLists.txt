# The transport without the rest of the recorder, so that every record is known.
file(GLOB transport CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/record/recorder/transport/*.cpp)
clwhy_check_program(emitter emitter.cpp ${transport})
target_link_libraries(emitter PRIVATE clwhy_drain)
# pthread_exit needs the shared unwinder.
set_target_properties(emitter PROPERTIES LINK_OPTIONS "")

clwhy_check_program(trace_digest trace_digest.cpp)
target_link_libraries(trace_digest PRIVATE clwhy_trace)

clwhy_check_program(static_program static_program.c)
target_link_options(static_program PRIVATE -static)

foreach(fault crashes offers_nothing)
  add_library(driver_that_${fault} MODULE EXCLUDE_FROM_ALL broken_driver.c)
  target_compile_definitions(driver_that_${fault} PRIVATE FAULT=${fault})
  set_target_properties(driver_that_${fault} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                        ${PROJECT_BINARY_DIR}/checks)
  add_dependencies(checks driver_that_${fault})
endforeach()

clwhy_unit_tests(collect clwhy_collect)

clwhy_check_program(family family.c)
target_link_libraries(family PRIVATE OpenCL)
