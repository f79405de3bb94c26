# A user's project: with CLWHY_SOURCE it embeds clwhy, and otherwise finds an installed one.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(CLWHY_SOURCE)
  include(FetchContent)
  FetchContent_Declare(clwhy SOURCE_DIR ${CLWHY_SOURCE})
  FetchContent_MakeAvailable(clwhy)
else()
  find_package(clwhy 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE clwhy::launch)
install(TARGETS consumer)
