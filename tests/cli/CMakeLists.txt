find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_custom_target(cli_tests DEPENDS whywait)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  get_filename_component(module ${file} NAME_WE)
  add_test(NAME cli.${module} COMMAND Python3::Interpreter -B -m unittest -v ${module}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli.${module} PROPERTIES LABELS cli_tests TIMEOUT 300
    ENVIRONMENT "WHYWAIT_TEST_BUILD=${PROJECT_BINARY_DIR};WHYWAIT_TEST_SANITIZE=${WHYWAIT_SANITIZE}")
endforeach()
