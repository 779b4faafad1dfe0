pm4_add_unit_tests(chips pm4::spec)
