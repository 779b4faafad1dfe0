pm4_add_folder(pm4_codec)

set(spec ${PROJECT_SOURCE_DIR}/libpm4/spec)
set(generator ${spec}/generator)

# Runs a generator that leaves unchanged files alone, so a stamp records that it has run.
function(pm4_generate_builders name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "INPUTS;OUTPUTS")
  file(GLOB inputs CONFIGURE_DEPENDS ${arg_INPUTS} ${generator}/builder_*.py ${generator}/packet_*.py)
  list(TRANSFORM arg_OUTPUTS PREPEND ${PM4_GENERATED_DIR}/)
  add_custom_command(
    OUTPUT ${name}.stamp
    BYPRODUCTS ${arg_OUTPUTS}
    COMMAND Python3::Interpreter -B ${generator}/builder_${name}.py ${PM4_GENERATED_DIR}
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.stamp
    DEPENDS ${inputs}
    COMMENT "Generating the typed ${name}"
    VERBATIM)
  add_custom_target(pm4_typed_${name} DEPENDS ${name}.stamp)
  add_dependencies(pm4_codec pm4_typed_${name})
endfunction()

pm4_generate_builders(packets INPUTS ${spec}/packets/*.spec OUTPUTS pm4/packets.hpp builder_defaults.inc)
pm4_generate_builders(registers
  INPUTS ${spec}/registers/*.regs ${generator}/register_model.py
  OUTPUTS pm4/registers.hpp builder_registers.inc)
