add_subdirectory(vulkan)
add_subdirectory(opencl)
