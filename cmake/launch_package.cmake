# Installs the launch library for find_package and pkg-config. Both still work if the tree is moved.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/clwhy)

install(TARGETS clwhy_launch clwhy_opencl EXPORT clwhy-targets ARCHIVE COMPONENT launch)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/clwhy TYPE INCLUDE COMPONENT launch)
install(EXPORT clwhy-targets NAMESPACE clwhy:: DESTINATION ${package_dir} COMPONENT launch)

# The build folder is a prefix too, for a library that was built but not installed.
set(built_package ${PROJECT_BINARY_DIR}/lib/cmake/clwhy)
export(EXPORT clwhy-targets NAMESPACE clwhy:: FILE ${built_package}/clwhy-targets.cmake)
configure_file(${CMAKE_CURRENT_LIST_DIR}/clwhy-config.cmake ${built_package}/clwhy-config.cmake COPYONLY)
write_basic_package_version_file(${built_package}/clwhy-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${built_package}/clwhy-config.cmake ${built_package}/clwhy-config-version.cmake
        DESTINATION ${package_dir} COMPONENT launch)

file(RELATIVE_PATH includes_from_pkgconfig
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/clwhy.pc.in clwhy.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/clwhy.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT launch)
