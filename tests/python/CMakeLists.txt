find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_custom_target(python_tests DEPENDS whywait)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
if(WHYWAIT_HAVE_CUDA)
  add_dependencies(python_tests injector_tests)
else()
  list(FILTER files EXCLUDE REGEX "/test_record[^/]*$")
endif()
# They share tests/cli's support.py and simulated jobs.
set(environment "PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/cli"
  "WHYWAIT_TEST_BUILD=${PROJECT_BINARY_DIR}" "WHYWAIT_TEST_SANITIZE=${WHYWAIT_SANITIZE}")
foreach(file IN LISTS files)
  get_filename_component(module ${file} NAME_WE)
  add_test(NAME python.${module} COMMAND Python3::Interpreter -B -m unittest -v ${module}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python.${module} PROPERTIES LABELS python_tests TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()
