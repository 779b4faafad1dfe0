pm4_add_vulkan_program(many_dispatches)

add_library(strict_kernel MODULE strict_kernel.cpp)
set_target_properties(strict_kernel PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_include_directories(strict_kernel SYSTEM PRIVATE ${PM4_DRM_INCLUDE_DIRS})
target_link_libraries(strict_kernel PRIVATE ${CMAKE_DL_LIBS})
