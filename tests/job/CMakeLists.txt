whywait_tests(job_tests whywait_job whywait_report)
target_sources(job_tests PRIVATE ../analysis/simulated_gpu.cpp)
# The pool belongs to the command, which is not a library.
foreach(file IN ITEMS workers terminal surroundings)
  target_sources(job_tests PRIVATE ${PROJECT_SOURCE_DIR}/analyzer/cli/${file}.cpp)
endforeach()
target_link_libraries(job_tests PRIVATE whywait_trace Threads::Threads)
