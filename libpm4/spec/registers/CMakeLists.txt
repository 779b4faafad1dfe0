pm4_add_folder(pm4_spec)

file(GLOB data CONFIGURE_DEPENDS *.regs)
set(generator ${CMAKE_CURRENT_SOURCE_DIR}/../generator)
set(tables ${PM4_GENERATED_DIR}/register_tables.inc)
add_custom_command(OUTPUT ${tables}
  COMMAND Python3::Interpreter -B ${generator}/register_tables.py ${CMAKE_CURRENT_SOURCE_DIR} ${tables}
  DEPENDS ${data} ${generator}/register_tables.py ${generator}/register_model.py
  COMMENT "Generating the register tables")
add_custom_target(pm4_register_tables DEPENDS ${tables})
add_dependencies(pm4_spec pm4_register_tables)
