pm4_add_folder(pm4_spec)

set(generator ${CMAKE_CURRENT_SOURCE_DIR}/../generator)
set(tables ${PM4_GENERATED_DIR}/chip_tables.inc)
add_custom_command(OUTPUT ${tables}
  COMMAND Python3::Interpreter -B ${generator}/chip_tables.py ${CMAKE_CURRENT_SOURCE_DIR}/chips.txt ${tables}
  DEPENDS chips.txt ${generator}/chip_tables.py ${generator}/register_model.py
  COMMENT "Generating the chip table")
add_custom_target(pm4_chip_tables DEPENDS ${tables})
add_dependencies(pm4_spec pm4_chip_tables)
