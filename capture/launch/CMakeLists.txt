# Runs a program under the capture library, for the command line and the viewer.
add_library(pm4_launch STATIC)
pm4_add_folder(pm4_launch)
target_include_directories(pm4_launch PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(pm4_launch PUBLIC pm4::pm4cap)
add_dependencies(pm4_launch pm4_capture pm4_keeper pm4_virtual)
