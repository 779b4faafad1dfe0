pm4_add_subdirectories()
