# The matchers follow GoogleTest's protocol without including it, so nothing here needs GoogleTest.
pm4_add_library(testing)
target_link_libraries(pm4_testing PUBLIC pm4::codec)
if(NOT PM4_INSTALL)
  set_target_properties(pm4_testing PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
