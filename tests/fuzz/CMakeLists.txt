add_library(fuzzing STATIC EXCLUDE_FROM_ALL consume.cpp mutate.cpp)
clwhy_defaults(fuzzing)
target_link_libraries(fuzzing PUBLIC clwhy_report clwhy_repro clwhy_tune clwhy_symbols)

clwhy_check_program(mutate-traces mutate_traces.cpp)
target_link_libraries(mutate-traces PRIVATE fuzzing)

if(CLWHY_FUZZ)
  clwhy_check_program(fuzz-trace fuzz_trace.cpp)
  target_link_libraries(fuzz-trace PRIVATE fuzzing -fsanitize=fuzzer)
endif()
