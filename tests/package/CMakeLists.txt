# A sanitized build needs the sanitizers' libraries, and is never installed.
if(NOT WHYWAIT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME package.installed COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_package.py -v)
  set_tests_properties(package.installed PROPERTIES LABELS package TIMEOUT 300
    ENVIRONMENT "WHYWAIT_TEST_BUILD=${PROJECT_BINARY_DIR};WHYWAIT_TEST_CMAKE=${CMAKE_COMMAND}")
endif()
