find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Everything that these tests run. Those that need the whywait command are skipped until it is built too.
add_custom_target(injector_tests DEPENDS standin_program standin_blocks standin_buffers standin_copies standin_nccl
  standin_threads)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  get_filename_component(module ${file} NAME_WE)
  add_test(NAME injector.${module} COMMAND Python3::Interpreter -B -m unittest -v ${module}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(injector.${module} PROPERTIES LABELS injector TIMEOUT 600
    ENVIRONMENT "WHYWAIT_TEST_BUILD=${PROJECT_BINARY_DIR};WHYWAIT_TEST_SANITIZE=${WHYWAIT_SANITIZE}")
endforeach()
