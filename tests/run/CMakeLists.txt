# Only pm4::machine is linked, as in a user's test.
pm4_add_unit_tests(run pm4::machine)
