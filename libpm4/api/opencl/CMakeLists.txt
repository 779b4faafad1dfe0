pm4_add_library(opencl pm4::vulkan)
