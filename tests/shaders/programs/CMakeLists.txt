if(PM4_CAPTURE)
  pm4_add_vulkan_program(known_shaders load.comp inputs.comp plain.vert plain.tesc plain.tese plain.geom plain.frag)
  pm4_add_vulkan_program(run_kernels)
endif()
