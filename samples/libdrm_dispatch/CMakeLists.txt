add_library(pm4_sample_device STATIC device.cpp)
target_include_directories(pm4_sample_device PUBLIC .)
target_link_libraries(pm4_sample_device PUBLIC pm4::codec PkgConfig::PM4_DRM)

add_executable(libdrm_dispatch main.cpp)
set_target_properties(libdrm_dispatch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
target_link_libraries(libdrm_dispatch PRIVATE pm4_sample_device)
