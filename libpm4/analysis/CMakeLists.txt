pm4_add_library(analysis pm4::opencl pm4::machine)
foreach(question ci commands diff hang kernel_run kernels query resources run shaders state stats sync)
  add_subdirectory(${question})
endforeach()
