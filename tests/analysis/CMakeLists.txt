find_package(rapidcheck REQUIRED)

whywait_tests(analysis_tests whywait_report whywait_import whywait_symbols whywait::sqlite rapidcheck)
target_sources(analysis_tests PRIVATE data_flow.cpp random_programs.cpp simulated_gpu.cpp simulated_python.cpp)
