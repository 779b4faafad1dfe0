pm4_add_library(trace)
target_link_libraries(pm4_trace PUBLIC pm4::model)
pm4_add_subdirectories()
