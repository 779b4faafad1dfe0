pm4_add_library(analysis pm4::vulkan pm4::check pm4::machine)
foreach(question commands diff hang query run shaders state stats sync)
  add_subdirectory(${question})
endforeach()
