find_package(PkgConfig REQUIRED)
pkg_check_modules(PM4_ZSTD REQUIRED libzstd)
pkg_check_modules(PM4_XXHASH REQUIRED libxxhash)
# Static where possible: the capture library must not load its own zstd into a program that brings another.
find_library(PM4_ZSTD_LIBRARY NAMES libzstd.a zstd HINTS ${PM4_ZSTD_LIBRARY_DIRS} REQUIRED)
find_library(PM4_XXHASH_LIBRARY NAMES libxxhash.a xxhash HINTS ${PM4_XXHASH_LIBRARY_DIRS} REQUIRED)

pm4_add_folder(pm4_trace)
target_include_directories(pm4_trace SYSTEM PRIVATE ${PM4_ZSTD_INCLUDE_DIRS} ${PM4_XXHASH_INCLUDE_DIRS})
target_link_libraries(pm4_trace PRIVATE ${PM4_ZSTD_LIBRARY} ${PM4_XXHASH_LIBRARY})
