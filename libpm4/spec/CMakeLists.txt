pm4_add_library(spec)
pm4_add_subdirectories()
