add_executable(builders_benchmark builders.cpp)
# Where a loop of a few instructions happens to lie can double its time.
target_compile_options(builders_benchmark PRIVATE -O2 -falign-loops=64)
target_link_libraries(builders_benchmark PRIVATE pm4::codec benchmark::benchmark)
