add_executable(list_snippets list_snippets.cpp)
set_target_properties(list_snippets PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(list_snippets PRIVATE whywait_analysis whywait::rapidjson)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(environment "WHYWAIT_TEST_BUILD=${PROJECT_BINARY_DIR}")
if(CUDAToolkit_NVCC_EXECUTABLE)
  add_test(NAME snippets.compile COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_compile.py -v)
  set_tests_properties(snippets.compile PROPERTIES LABELS snippets TIMEOUT 600
    ENVIRONMENT "${environment};CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE};CUDAHOSTCXX=${CMAKE_CXX_COMPILER}")
endif()
add_test(NAME snippets.rewrites COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_rewrites.py -v)
set_tests_properties(snippets.rewrites PROPERTIES LABELS snippets TIMEOUT 120 SKIP_RETURN_CODE 77
  ENVIRONMENT "${environment}")
add_test(NAME gpu.snippets COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_run.py -v)
set_tests_properties(gpu.snippets PROPERTIES LABELS gpu TIMEOUT 900 RUN_SERIAL ON SKIP_RETURN_CODE 77
  ENVIRONMENT "${environment}")
