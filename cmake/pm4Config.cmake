# Defines pm4::codec, pm4::testing and pm4::check.

include(CMakeFindDependencyMacro)
find_dependency(fmt 9)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/pm4Targets.cmake)
