# How every target of the project is declared.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_CXX_EXTENSIONS OFF)
endif()

# Intel's CPU runtime needs a newer libstdc++ than Debian's, and vanishes from any process that
# loaded the system's first. Whatever may load a driver links these flags.
set(CLWHY_STATIC_RUNTIME -static-libstdc++ -static-libgcc)

# Adds each folder below `parent` that has a CMakeLists.txt.
function(clwhy_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# What the launch library is made of passes `STANDARD 17`.
function(clwhy_defaults target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" STANDARD "")
  if(NOT arg_STANDARD)
    set(arg_STANDARD 20)
  endif()
  target_compile_features(${target} PRIVATE cxx_std_${arg_STANDARD})
  if(MSVC)  # It refuses GCC's flags.
    target_compile_options(${target} PRIVATE /utf-8 /permissive- /bigobj)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
  endif()
  # GCC 12 sees overlapping copies in correct uses of std::string.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  if(CMAKE_UNITY_BUILD)
    # There, GCC takes each source file for a header.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  endif()
  target_compile_definitions(${target} PRIVATE CL_TARGET_OPENCL_VERSION=300)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endfunction()

# Sources that are for one system lie in folders of its name.
if(WIN32)
  set(CLWHY_SYSTEM windows)
  set(CLWHY_OTHER_SYSTEM linux)
else()
  set(CLWHY_SYSTEM linux)
  set(CLWHY_OTHER_SYSTEM windows)
endif()

# Every source in and below the current folder that is not for another system.
function(clwhy_find_sources variable)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(FILTER sources EXCLUDE REGEX "^${CLWHY_OTHER_SYSTEM}/")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# The static library clwhy_<name>, from those sources. The other arguments are what it links.
function(clwhy_module name)
  clwhy_find_sources(sources)
  add_library(clwhy_${name} STATIC ${sources})
  clwhy_defaults(clwhy_${name})
  target_link_libraries(clwhy_${name} PUBLIC ${ARGN})
endfunction()

# For code that mostly waits for drivers and child processes: it builds a third sooner.
function(clwhy_optimise_lightly target)
  if(NOT CLWHY_SANITIZE)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endfunction()

# build/checks/<name>, with line tables. It is built only when it is named.
function(clwhy_program_on_demand name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  clwhy_defaults(${name})
  target_compile_options(${name} PRIVATE -g1)
  target_link_options(${name} PRIVATE ${CLWHY_STATIC_RUNTIME})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/checks)
endfunction()

# The same for a program that the tests or benchmarks run, which the target `checks` builds.
function(clwhy_check_program name)
  clwhy_program_on_demand(${name} ${ARGN})
  add_dependencies(checks ${name})
endfunction()

# The GoogleTest program <name>_test, from the current folder's *_test.cpp. The other arguments are
# what it links.
function(clwhy_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  clwhy_check_program(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE -O0)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE GTest::gtest_main ${ARGN})
  add_dependencies(unit-tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

# build/bin/example-<name>: the current folder's cases, on the rig of examples/common.
function(clwhy_example name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(example-${name} ${sources})
  clwhy_defaults(example-${name})
  # A tail call would leave a case's own line out of the stack.
  target_compile_options(example-${name} PRIVATE -O1 -fno-optimize-sibling-calls)
  target_link_libraries(example-${name} PRIVATE example_rig)
endfunction()
