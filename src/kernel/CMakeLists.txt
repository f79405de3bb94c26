find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE helper_sources CONFIGURE_DEPENDS helper/*.cpp)
list(REMOVE_ITEM sources ${helper_sources})
add_library(clwhy_kernel STATIC ${sources})
clwhy_defaults(clwhy_kernel)
target_link_libraries(clwhy_kernel PUBLIC clwhy_os Threads::Threads)
# The time goes in the helper's clang, and optimising the JSON library takes long.
target_compile_options(clwhy_kernel PRIVATE -O0)

option(CLWHY_KERNEL_HELPER "Build clwhy-kernel; without it, the variable of this name gives its path" ON)
if(NOT CLWHY_KERNEL_HELPER)
  return()
endif()

set(CLWHY_LLVM /usr/lib/llvm-14 CACHE PATH "The folder of clang 14's libraries and headers")
file(GLOB opencl_headers ${CLWHY_LLVM}/lib/clang/14*/include)
if(NOT EXISTS ${CLWHY_LLVM}/lib/libclangSema.a OR NOT opencl_headers)
  message(FATAL_ERROR "Clang 14's libraries are not in ${CLWHY_LLVM}: run scripts/setup build, or set CLWHY_LLVM")
endif()
list(GET opencl_headers 0 opencl_headers)

# Clang's OpenCL headers and the copies' runtimes go inside the helper, which then runs from any folder.
file(READ ${opencl_headers}/opencl-c-base.h base_header)
file(READ ${opencl_headers}/opencl-c.h full_header)
file(READ helper/check/runtime.cl runtime)
file(READ helper/profile/counting.cl counting)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS helper/check/runtime.cl
             helper/profile/counting.cl)
file(CONFIGURE OUTPUT opencl_headers.cpp @ONLY CONTENT [[
extern const char clwhy_opencl_c_base[] = R"header(@base_header@)header";
extern const char clwhy_opencl_c[] = R"header(@full_header@)header";
extern const char clwhy_check_runtime[] = R"header(@runtime@)header";
extern const char clwhy_counting_runtime[] = R"header(@counting@)header";
]])
add_library(clwhy_opencl_headers STATIC ${CMAKE_CURRENT_BINARY_DIR}/opencl_headers.cpp)
set_target_properties(clwhy_opencl_headers PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

# Linked statically, it is a fifth of the shared libraries' size and starts sooner.
set(clang_parts Frontend Driver Parse Serialization Sema Edit Analysis ASTMatchers AST Lex Basic)
set(llvm_parts FrontendOpenMP ScalarOpts TransformUtils Analysis ProfileData DebugInfoDWARF Object
               TextAPI MCParser MC DebugInfoCodeView BitReader Core Remarks BitstreamReader
               BinaryFormat Option Support Demangle)
list(TRANSFORM clang_parts REPLACE .+ ${CLWHY_LLVM}/lib/libclang\\0.a)
list(TRANSFORM llvm_parts REPLACE .+ ${CLWHY_LLVM}/lib/libLLVM\\0.a)

add_executable(clwhy-kernel ${helper_sources})
clwhy_defaults(clwhy-kernel)
# Optimising with clang's headers takes long, and would save about 10 ms for a usual program.
target_compile_options(clwhy-kernel PRIVATE -O0)
target_include_directories(clwhy-kernel SYSTEM PRIVATE ${CLWHY_LLVM}/include)
target_link_libraries(clwhy-kernel PRIVATE clwhy_opencl_headers ${clang_parts} ${llvm_parts} z tinfo
                                           clwhy_text_plain Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(clwhy-kernel PRIVATE ${CLWHY_STATIC_RUNTIME} -no-pie -s -Wl,--gc-sections)
set_target_properties(clwhy-kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                                              UNITY_BUILD_BATCH_SIZE 0 INSTALL_RPATH $ORIGIN/bundled)
if(CLWHY_SANITIZE)  # ASan cannot start under the helper's limit on memory
  target_sources(clwhy-kernel PRIVATE protocol.cpp source.cpp tuned.cpp)
else()
  target_link_libraries(clwhy-kernel PRIVATE clwhy_kernel)
endif()
install(TARGETS clwhy-kernel DESTINATION ${CMAKE_INSTALL_LIBDIR}/clwhy)
install(FILES /usr/share/doc/libclang-14-dev/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}
        RENAME copyright.clang OPTIONAL)
