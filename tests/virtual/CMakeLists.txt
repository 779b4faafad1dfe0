if(PM4_CAPTURE)
  add_subdirectory(programs)
endif()
