pm4_add_folder(pm4_capture)
target_link_libraries(pm4_capture PRIVATE pm4::shader_code)
