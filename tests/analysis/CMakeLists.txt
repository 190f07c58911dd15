find_package(rapidcheck REQUIRED)

whywait_tests(analysis_tests whywait_report whywait_import whywait_symbols whywait::sqlite rapidcheck)
target_sources(analysis_tests PRIVATE simulated_gpu.cpp)
