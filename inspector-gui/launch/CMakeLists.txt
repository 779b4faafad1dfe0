if(PM4_CAPTURE)
  pm4_add_folder(pm4_viewer)
  target_link_libraries(pm4_viewer PRIVATE pm4_launch)
  set_source_files_properties(../window/menus.cpp TARGET_DIRECTORY pm4_viewer
    PROPERTIES COMPILE_DEFINITIONS PM4_CAN_LAUNCH)
endif()
