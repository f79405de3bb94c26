# The library that the recorder loads under `clwhy check`. It keeps its C++ runtime to itself.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(clwhy-check MODULE ${sources} ../trace/api.cpp)
clwhy_defaults(clwhy-check)
set_target_properties(clwhy-check PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(clwhy-check PRIVATE -Wno-ignored-attributes)
target_link_libraries(clwhy-check PRIVATE clwhy_kernel clwhy_os)
target_link_options(clwhy-check PRIVATE ${CLWHY_STATIC_RUNTIME} -Wl,--gc-sections,-z,nodelete
                    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(clwhy_kernel clwhy_os PROPERTIES POSITION_INDEPENDENT_CODE ON)
install(TARGETS clwhy-check DESTINATION ${CMAKE_INSTALL_LIBDIR}/clwhy)
