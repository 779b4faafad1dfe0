pm4_add_folder(pm4_trace)
target_include_directories(pm4_trace SYSTEM PRIVATE ${PM4_ZSTD_INCLUDE_DIRS} ${PM4_XXHASH_INCLUDE_DIRS})
target_link_libraries(pm4_trace PRIVATE ${PM4_ZSTD_LIBRARY} ${PM4_XXHASH_LIBRARY})
