# Defines pm4::codec and pm4::testing.

include(CMakeFindDependencyMacro)
find_dependency(fmt 9)
include(${CMAKE_CURRENT_LIST_DIR}/pm4Targets.cmake)
