find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()
add_test(NAME accuracy
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/score.py --whywait $<TARGET_FILE:whywait> --check)
add_test(NAME accuracy_torch
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/score_torch.py --whywait $<TARGET_FILE:whywait> --check)
add_test(NAME accuracy_jobs
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/score_jobs.py --whywait $<TARGET_FILE:whywait>)
set_tests_properties(accuracy accuracy_torch accuracy_jobs PROPERTIES LABELS accuracy TIMEOUT 300)
