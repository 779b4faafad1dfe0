if(PM4_CAPTURE)
  pm4_add_vulkan_program(rare_commands)
  pm4_add_vulkan_program(indirect_counts)
endif()
