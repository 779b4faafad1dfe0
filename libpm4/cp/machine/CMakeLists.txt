# A library of its own, since users' unit tests and the virtual device link it.
pm4_add_library(machine pm4::cp)
