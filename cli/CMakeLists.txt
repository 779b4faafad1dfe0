find_package(CLI11 REQUIRED)

add_executable(pm4)
pm4_add_folder(pm4)
target_include_directories(pm4 PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(pm4 PRIVATE pm4::analysis pm4::import CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS PM4_VERSION="${PROJECT_VERSION}")
pm4_add_subdirectories()
