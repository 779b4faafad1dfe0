set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# What runs in one process, and so under ASan and UBSan: the target unit_tests, and the label "unit".
add_custom_target(unit_tests)
function(pm4_add_unit_program name program)
  add_dependencies(unit_tests ${program})
  add_test(NAME ${name} COMMAND ${program} ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS unit)
endfunction()

# A GoogleTest program made of the calling folder's sources, linked with the remaining arguments.
function(pm4_add_unit_tests name)
  add_executable(${name}_test)
  pm4_add_folder(${name}_test)
  # Optimising test code takes longer than running it unoptimised.
  target_compile_options(${name}_test PRIVATE -O0)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE GTest::gmock_main ${ARGN})
  pm4_add_unit_program(${name} ${name}_test --gtest_brief=1)
endfunction()

# Each test_*.py drives the built programs, or the generators, as a user would.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script IN LISTS scripts)
  add_test(NAME ${script} COMMAND ${PM4_PYTEST} -q -rs ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${script} PROPERTIES ENVIRONMENT PM4_BUILD_DIR=${PROJECT_BINARY_DIR} TIMEOUT 600)
endforeach()

pm4_add_subdirectories()
