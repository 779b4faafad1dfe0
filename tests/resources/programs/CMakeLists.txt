if(PM4_CAPTURE)
  pm4_add_vulkan_program(bound_memory)
  pm4_add_vulkan_program(driver_passes mesh.vert textured.frag)
endif()
