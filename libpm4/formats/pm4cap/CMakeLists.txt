# A library of its own, since the capture library links it.
pm4_add_library(pm4cap pm4::opencl ${PM4_ZSTD_LIBRARY} ${PM4_XXHASH_LIBRARY})
target_include_directories(pm4_pm4cap SYSTEM PRIVATE ${PM4_ZSTD_INCLUDE_DIRS} ${PM4_XXHASH_INCLUDE_DIRS})
