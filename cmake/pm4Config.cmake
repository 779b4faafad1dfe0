# Defines pm4::codec, pm4::testing, pm4::check and pm4::machine.

include(CMakeFindDependencyMacro)
find_dependency(fmt 9)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/pm4Targets.cmake)
