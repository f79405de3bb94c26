add_library(fuzzing STATIC EXCLUDE_FROM_ALL consume.cpp mutate.cpp)
clwhy_defaults(fuzzing)
target_link_libraries(fuzzing PUBLIC clwhy_report clwhy_replay clwhy_symbols)

clwhy_check_program(mutate-traces mutate_traces.cpp)
target_link_libraries(mutate-traces PRIVATE fuzzing)

# The recorder and what it links stay plain, since they run inside other programs.
option(CLWHY_FUZZ "Build the tool with ASan and UBSan, and the fuzzer (needs Clang)" OFF)
if(CLWHY_FUZZ)
  clwhy_check_program(fuzz-trace fuzz_trace.cpp)
  target_link_libraries(fuzz-trace PRIVATE fuzzing -fsanitize=fuzzer)

  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
  foreach(module trace text opencl symbols model diagnose report replay)
    target_compile_options(clwhy_${module} PRIVATE ${sanitizers} -g1 -fsanitize=fuzzer-no-link
                                                   -fno-sanitize-coverage=trace-cmp,stack-depth)
    target_compile_definitions(clwhy_${module} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(clwhy_${module} INTERFACE $<BUILD_INTERFACE:${sanitizers}>)
  endforeach()
  foreach(target clwhy_collect clwhy)
    target_compile_options(${target} PRIVATE ${sanitizers} -g1)
    target_link_options(${target} INTERFACE ${sanitizers})
  endforeach()
endif()
