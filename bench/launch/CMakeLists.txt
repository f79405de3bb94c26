find_package(Boost QUIET)
find_package(OpenMP QUIET COMPONENTS CXX)
if(NOT TARGET clwhy_launch OR NOT Boost_FOUND OR NOT OpenMP_CXX_FOUND)
  message(STATUS "launch_bench needs the launch library, Boost.Compute and OpenMP")
  return()
endif()

clwhy_program_on_demand(launch_bench
  main.cpp maps.cpp overhead.cpp race.cpp solver.cpp stalls.cpp boost_peer.cpp boost_solver.cpp
  openmp_peer.cpp)
target_link_libraries(launch_bench PRIVATE clwhy::launch Boost::headers OpenMP::OpenMP_CXX)
set_target_properties(launch_bench PROPERTIES UNITY_BUILD OFF)
# The loop gets every advantage, glibc's vector sin and exp among them.
set_source_files_properties(openmp_peer.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffast-math;-march=native")
