pm4_add_unit_tests(encode pm4::testing)
add_subdirectory(programs)
