find_package(Threads REQUIRED)

pm4_add_vulkan_program(sized_calls)
target_sources(sized_calls PRIVATE dirty_memory.cpp)
target_include_directories(sized_calls SYSTEM PRIVATE ${PM4_DRM_INCLUDE_DIRS})
target_link_libraries(sized_calls PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(sized_calls PROPERTIES ENABLE_EXPORTS ON)

pm4_add_vulkan_program(awkward_calls)
target_link_libraries(awkward_calls PRIVATE ${CMAKE_DL_LIBS})
