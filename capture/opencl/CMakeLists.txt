# Only the headers: the program's own loader calls the layer.
add_library(pm4_opencl_layer OBJECT)
pm4_add_folder(pm4_opencl_layer)
target_include_directories(pm4_opencl_layer PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(pm4_opencl_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(pm4_opencl_layer PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(pm4_opencl_layer PRIVATE pm4::pm4cap)
target_link_libraries(pm4_capture PRIVATE pm4_opencl_layer)
