pm4_add_fuzz_program(fuzzer)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
