# Optional. Without it, `clwhy tune` takes a kernel's counts from the user.
find_path(OCLGRIND_INCLUDE_DIR oclgrind/Plugin.h)
find_library(OCLGRIND_LIBRARY oclgrind)
if(NOT OCLGRIND_INCLUDE_DIR OR NOT OCLGRIND_LIBRARY)
  message(STATUS "Oclgrind's headers were not found: tune will not count operations")
  return()
endif()

# The plugin must use the very LLVM that Oclgrind does.
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${OCLGRIND_LIBRARY} OUTPUT_VARIABLE needed ERROR_QUIET)
string(REGEX MATCH "libLLVM[-.so]*([0-9]+)" llvm_name "${needed}")
set(llvm_version ${CMAKE_MATCH_1})
find_path(OCLGRIND_LLVM_INCLUDE_DIR llvm/IR/Instructions.h
          PATHS /usr/lib/llvm-${llvm_version}/include NO_DEFAULT_PATH)
find_library(OCLGRIND_LLVM_LIBRARY LLVM-${llvm_version} HINTS /usr/lib/llvm-${llvm_version}/lib)
if(NOT OCLGRIND_LLVM_INCLUDE_DIR OR NOT OCLGRIND_LLVM_LIBRARY)
  message(STATUS "Oclgrind's LLVM headers were not found: tune will not count operations")
  return()
endif()

add_library(clwhy-oclgrind SHARED plugin.cpp operations.cpp sample.cpp)
clwhy_defaults(clwhy-oclgrind STANDARD 17)
target_compile_options(clwhy-oclgrind PRIVATE -fno-rtti)
target_include_directories(clwhy-oclgrind SYSTEM PRIVATE ${OCLGRIND_INCLUDE_DIR}
                                                         ${OCLGRIND_LLVM_INCLUDE_DIR})
target_link_libraries(clwhy-oclgrind PRIVATE ${OCLGRIND_LIBRARY} ${OCLGRIND_LLVM_LIBRARY})
set_target_properties(clwhy-oclgrind PROPERTIES SKIP_BUILD_RPATH ON)
install(TARGETS clwhy-oclgrind LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/clwhy)
