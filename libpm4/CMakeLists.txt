add_subdirectory(spec)
add_subdirectory(codec)
add_subdirectory(testing)

# The check is for users' unit tests too, so it and the part of trace/ that it walks need only the codec.
pm4_add_empty_library(model ${CMAKE_CURRENT_SOURCE_DIR}/trace)
pm4_claim_sources(pm4_model trace/buffer_map.cpp trace/memory.cpp trace/submission_reader.cpp trace/trace.cpp
  trace/walker.cpp)
target_link_libraries(pm4_model PUBLIC pm4::codec PRIVATE Threads::Threads)
pm4_add_empty_library(check ${CMAKE_CURRENT_SOURCE_DIR}/analysis)
pm4_claim_sources(pm4_check
  analysis/check/*.cpp analysis/addresses.cpp analysis/state/registers.cpp analysis/state/tracker*.cpp)
target_link_libraries(pm4_check PUBLIC pm4::model)
if(NOT PM4_INSTALL)
  set_target_properties(pm4_model pm4_check PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(PM4_TOOLS)
  add_subdirectory(trace)
  add_subdirectory(import)
  add_subdirectory(analysis)
endif()
