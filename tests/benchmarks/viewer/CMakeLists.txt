if(PM4_GUI)
  add_executable(viewer_benchmark viewer.cpp)
  target_link_libraries(viewer_benchmark PRIVATE pm4_viewer)
endif()
