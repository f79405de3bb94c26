# Compiles most of the tool as two files. Apart, each module instantiates much the same templates, and
# together they take less than half the processor time. Any edit then rebuilds a whole file.

# Only these sources are optimised. They loop over a run's calls or a buffer's elements.
set(CLWHY_HOT_SOURCES
    "text|trace|symbols|model|diagnose"
    "experiment/check/(first_difference|stand_in_data)"
    "experiment/engine/(engine|invoke|other_data)"
    "experiment/launch/(inputs|subject)"
    "profile/(counts|patterns)"
    "report/export/(column_index|csv|labels|perfetto|run_tables|sqlite_file|tables|tracks|virtual)"
    "report/html/(detail|lanes|owners|pack|timeline)"
    "tune/(difference|perturb)")
# Except for these, which put findings into words.
set(CLWHY_COLD_SOURCES
    "model/(builds|check_notes|kernel_sites)"
    "diagnose/accounting/clock_words"
    "diagnose/compare/(comparison|measure)"
    "diagnose/rules/(kernel/|wrong/(build_log|causes_(argument|creation|transfer)))")

# Each target keeps its name and what it links, and gives its sources to the library clwhy_merged.
function(clwhy_merge)
  set(folder ${PROJECT_BINARY_DIR}/merged)
  add_library(clwhy_merged STATIC ${folder}/hot.cpp ${folder}/cold.cpp)
  clwhy_defaults(clwhy_merged)
  set_target_properties(clwhy_merged PROPERTIES UNITY_BUILD OFF)
  set_source_files_properties(${folder}/cold.cpp PROPERTIES COMPILE_OPTIONS -O0)
  list(JOIN CLWHY_HOT_SOURCES "|" hot_pattern)
  list(JOIN CLWHY_COLD_SOURCES "|" cold_pattern)
  set(hot "")
  set(cold "")
  foreach(target IN LISTS ARGN)
    get_target_property(sources ${target} SOURCES)
    get_target_property(base ${target} SOURCE_DIR)
    set(kept ${folder}/nothing.cpp)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
      file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${source})
      get_source_file_property(stays ${source} TARGET_DIRECTORY ${target} SKIP_UNITY_BUILD_INCLUSION)
      if(stays)
        list(APPEND kept ${source})
      elseif(name MATCHES "^(${hot_pattern})" AND NOT name MATCHES "^(${cold_pattern})")
        string(APPEND hot "#include \"${source}\"\n")
      else()
        string(APPEND cold "#include \"${source}\"\n")
      endif()
    endforeach()
    set_target_properties(${target} PROPERTIES SOURCES "${kept}" UNITY_BUILD OFF)
    foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
      get_property(values TARGET ${target} PROPERTY ${property})
      set_property(TARGET clwhy_merged APPEND PROPERTY ${property} ${values})
    endforeach()
    if(NOT target STREQUAL clwhy)
      target_link_libraries(${target} INTERFACE clwhy_merged)
      target_link_libraries(clwhy_merged PRIVATE ${target})
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${folder}/nothing.cpp CONTENT "")
  file(CONFIGURE OUTPUT ${folder}/hot.cpp CONTENT "@hot@" @ONLY)
  file(CONFIGURE OUTPUT ${folder}/cold.cpp CONTENT "@cold@" @ONLY)
endfunction()

# The last has the macros of <elf.h>.
clwhy_merge(clwhy_text clwhy_trace clwhy_symbols clwhy_model clwhy_diagnose clwhy_probe clwhy_collect
            clwhy_experiment clwhy_profile clwhy_report clwhy_repro clwhy_tune clwhy clwhy_os_debug_info)
# Of a template that both files use, the linker keeps the first copy, which must be the optimised one.
target_link_options(clwhy PRIVATE "LINKER:--whole-archive,$<TARGET_FILE:clwhy_merged>,--no-whole-archive")

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT CLWHY_SANITIZE)
  # Inlining only small functions gives most of the speed. What the recorder links is left as it is.
  foreach(target clwhy_merged clwhy-check clwhy_text clwhy_text_plain)
    target_compile_options(${target} PRIVATE -O1 "SHELL:-mllvm -inline-threshold=60"
                           "SHELL:-mllvm -inlinehint-threshold=100" "SHELL:-Xclang -disable-lifetime-markers")
  endforeach()
  foreach(target clwhy_os clwhy_opencl)
    target_compile_options(${target} PRIVATE -O0)
  endforeach()
endif()
