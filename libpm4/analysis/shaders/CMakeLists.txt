# The capture library needs these two, and must not bring the other analyses, or fmt, into a program.
pm4_add_empty_library(shader_code ${CMAKE_CURRENT_SOURCE_DIR})
pm4_claim_sources(pm4_shader_code code.cpp stages.cpp)
target_link_libraries(pm4_shader_code PUBLIC pm4::codec)

pm4_add_folder(pm4_analysis)
target_link_libraries(pm4_analysis PUBLIC pm4::shader_code)

# LLVM is loaded at run time, so neither it nor its headers are needed to build.
set(PM4_LLVM_LIBRARY libLLVM.so.19.1 CACHE STRING "The name or path of LLVM's shared library")
if(PM4_LLVM)
  set_source_files_properties(llvm.cpp TARGET_DIRECTORY pm4_analysis
    PROPERTIES COMPILE_DEFINITIONS PM4_LLVM_LIBRARY="${PM4_LLVM_LIBRARY}")
endif()
target_link_libraries(pm4_analysis PRIVATE ${CMAKE_DL_LIBS})
