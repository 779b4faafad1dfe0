file(READ kernels.cl source)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.cl)
file(CONFIGURE OUTPUT kernels.cl.h CONTENT "R\"cl(@source@)cl\"\n" @ONLY)

add_executable(opencl_kernels opencl_kernels.cpp)
set_target_properties(opencl_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
target_include_directories(opencl_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(opencl_kernels PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(opencl_kernels PRIVATE OpenCL::OpenCL)
