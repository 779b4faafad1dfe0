pm4_add_library(cp pm4::trace)
pm4_add_subdirectories()
