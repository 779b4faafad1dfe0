if(PM4_CAPTURE)
  pm4_add_vulkan_program(known_barriers)
endif()
