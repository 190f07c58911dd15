find_package(rapidcheck REQUIRED)

whywait_tests(analysis_tests whywait_report whywait_import whywait_symbols whywait::sqlite rapidcheck)
target_sources(analysis_tests PRIVATE data_flow.cpp random_programs.cpp simulated_gpu.cpp simulated_python.cpp)

# It only compiles, so a sanitizer has nothing to find in it.
if(NOT WHYWAIT_SANITIZE)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME analysis.worked_example COMMAND_EXPAND_LISTS
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_worked_example.py ${CMAKE_CXX_COMPILER}
      "-I$<JOIN:$<TARGET_PROPERTY:analysis_tests,INCLUDE_DIRECTORIES>,;-I>")
  set_tests_properties(analysis.worked_example PROPERTIES LABELS analysis_tests TIMEOUT 300)
endif()
