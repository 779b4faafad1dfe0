# A library of its own, since users' unit tests link it.
pm4_add_library(check pm4::vulkan)
