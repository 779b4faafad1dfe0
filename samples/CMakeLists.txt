# builder_test is a project of its own, which uses pm4 as others would.
add_subdirectory(libdrm_dispatch libdrm)
add_subdirectory(libdrm_triangle triangle)
add_subdirectory(opencl)
add_subdirectory(vulkan)
