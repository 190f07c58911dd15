# Stands in for `whywait-probe loops`.
add_executable(fake_loops fake_loops.cpp)
set_target_properties(fake_loops PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_include_directories(fake_loops PRIVATE ${PROJECT_SOURCE_DIR})

whywait_tests(probe_tests whywait_probe whywait::rapidjson)
add_dependencies(probe_tests fake_loops whywait whywait-probe)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME gpu.probe COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_on_gpu.py $<TARGET_FILE:whywait>)
set_tests_properties(gpu.probe PROPERTIES LABELS gpu TIMEOUT 120 SKIP_RETURN_CODE 77 RUN_SERIAL ON)
