pm4_add_folder(pm4_spec)
pm4_generate(pm4_spec chip_tables DATA chips/chips.txt OUTPUTS chip_tables.inc)
