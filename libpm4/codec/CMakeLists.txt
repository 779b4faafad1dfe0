pm4_add_library(codec)
target_link_libraries(pm4_codec PUBLIC pm4::spec fmt::fmt)
pm4_add_subdirectories()
