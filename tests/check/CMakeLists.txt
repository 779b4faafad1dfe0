# Only pm4::check is linked, as in a user's test.
pm4_add_unit_tests(check pm4::check)
pm4_add_subdirectories()
