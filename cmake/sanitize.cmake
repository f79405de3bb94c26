# ASan and UBSan for the tool and the launch library, and libFuzzer's coverage for what reads traces.
# The recorder runs inside other programs, so here it gets only the checks that need no library;
# bench/shakedown/sanitize_recorder.sh gives it the rest.

set(undefined -fsanitize=undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
set(sanitizers -fsanitize=address ${undefined})
set(readers trace text opencl symbols model diagnose report replay)
list(TRANSFORM readers PREPEND clwhy_)

foreach(target ${readers} clwhy_collect clwhy_probe clwhy_launch clwhy)
  target_compile_options(${target} PRIVATE ${sanitizers} -g1)
  target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(${target} INTERFACE ${sanitizers})
endforeach()
foreach(target ${readers})
  target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link
                                           -fno-sanitize-coverage=trace-cmp,stack-depth)
endforeach()
foreach(target clwhy-recorder clwhy_drain)
  target_compile_options(${target} PRIVATE ${undefined} -fsanitize-trap=undefined -g1)
endforeach()
