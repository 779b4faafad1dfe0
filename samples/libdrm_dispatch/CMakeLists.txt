add_executable(libdrm_dispatch main.cpp device.cpp)
set_target_properties(libdrm_dispatch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
target_link_libraries(libdrm_dispatch PRIVATE pm4::codec PkgConfig::PM4_DRM)
