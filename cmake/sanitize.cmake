# ASan and UBSan for the tool and the launch library, and libFuzzer's coverage for what reads traces.
# What runs inside other programs gets only the checks that need no library;
# bench/shakedown/sanitize_recorder.sh gives the recorder the rest. The kernel helper gets none.

set(undefined -fsanitize=undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
set(sanitizers -fsanitize=address ${undefined})
set(readers trace text text_plain opencl os_debug_info symbols model diagnose report experiment profile repro tune)
if(CLWHY_MERGE)
  list(APPEND readers merged)
endif()
list(TRANSFORM readers PREPEND clwhy_)

foreach(target ${readers} clwhy_os clwhy_kernel clwhy_collect clwhy_probe clwhy_launch clwhy)
  target_compile_options(${target} PRIVATE ${sanitizers} -g1)
  target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(${target} INTERFACE ${sanitizers})
endforeach()
if(CLWHY_FUZZ)
  foreach(target ${readers})
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link
                                             -fno-sanitize-coverage=trace-cmp,stack-depth)
  endforeach()
endif()
# Unoptimised, the standard headers would call a C++ runtime, which these do not link.
foreach(target clwhy-recorder clwhy_drain clwhy_os_core clwhy_text_core)
  target_compile_options(${target} PRIVATE ${undefined} -fsanitize-trap=undefined -g1 -O1)
endforeach()
