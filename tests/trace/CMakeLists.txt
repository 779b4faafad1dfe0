pm4_add_unit_tests(trace pm4::trace)
