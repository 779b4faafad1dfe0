# A project outside pm4 that tests its own packet builder. Copy this folder to start one.
cmake_minimum_required(VERSION 3.25)
project(builder_test LANGUAGES CXX)

set(PM4_GIT_URL "" CACHE STRING "Where to fetch pm4 from; if empty, an installed pm4 is used")
set(PM4_GIT_TAG main CACHE STRING "The version of pm4 to fetch")
if(PM4_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(pm4 GIT_REPOSITORY ${PM4_GIT_URL} GIT_TAG ${PM4_GIT_TAG})
  FetchContent_MakeAvailable(pm4)
else()
  find_package(pm4 0.1 REQUIRED)
endif()
find_package(GTest 1.11 REQUIRED)

add_executable(builder_test builder_test.cpp)
target_link_libraries(builder_test PRIVATE pm4::testing GTest::gmock_main)

enable_testing()
add_test(NAME builder_test COMMAND builder_test)
