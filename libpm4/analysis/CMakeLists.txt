pm4_add_library(analysis)
target_link_libraries(pm4_analysis PUBLIC pm4::trace pm4::check)
pm4_add_subdirectories()
