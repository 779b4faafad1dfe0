if(PM4_CAPTURE)
  pm4_add_vulkan_program(known_barriers)
  pm4_add_vulkan_program(every_barrier)
endif()
