pm4_add_unit_tests(mapping pm4::analysis)

if(PM4_CAPTURE)
  add_subdirectory(programs)
endif()
