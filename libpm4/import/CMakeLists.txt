pm4_add_library(import)
target_link_libraries(pm4_import PUBLIC pm4::trace PRIVATE ZLIB::ZLIB)
pm4_add_subdirectories()
