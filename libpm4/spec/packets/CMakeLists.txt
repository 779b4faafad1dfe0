set(generator ${CMAKE_CURRENT_SOURCE_DIR}/../generator)
file(GLOB inputs CONFIGURE_DEPENDS *.spec ${generator}/packet_*.py)
set(tables ${PM4_GENERATED_DIR}/packet_tables.cpp)
set(stamp ${CMAKE_CURRENT_BINARY_DIR}/packet_tables.stamp)

# The generator leaves unchanged files alone, so a stamp records that it has run.
add_custom_command(
  OUTPUT ${stamp}
  BYPRODUCTS ${tables} ${PM4_GENERATED_DIR}/pm4/packet_ids.hpp ${PM4_GENERATED_DIR}/pm4/packet_enums.hpp
  COMMAND Python3::Interpreter -B ${generator}/packet_tables.py ${PM4_GENERATED_DIR}
  COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
  DEPENDS ${inputs}
  COMMENT "Generating the packet tables"
  VERBATIM)
add_custom_target(pm4_packet_tables DEPENDS ${stamp})
add_dependencies(pm4_spec pm4_packet_tables)
target_sources(pm4_spec PRIVATE ${tables})
