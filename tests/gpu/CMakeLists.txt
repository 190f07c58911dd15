if(NOT CUDAToolkit_NVCC_EXECUTABLE)
  return()
endif()
include(CudaProgram)
whywait_cuda_program(gpu_test_program program.cu ${CMAKE_CURRENT_BINARY_DIR}/gpu_program)
whywait_cuda_program(gpu_test_buffers buffers.cu ${CMAKE_CURRENT_BINARY_DIR}/gpu_buffers)

if(TARGET CUDA::cupti)
  add_library(gpu_capture MODULE capture.cpp)
  target_link_libraries(gpu_capture PRIVATE CUDA::cupti whywait::cuda_headers)
  set_target_properties(gpu_capture PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(module test_buffers test_driver test_frameworks)
  add_test(NAME gpu.${module} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${module}.py -v)
  set_tests_properties(gpu.${module} PROPERTIES LABELS gpu TIMEOUT 900 RUN_SERIAL ON SKIP_RETURN_CODE 77
    ENVIRONMENT "WHYWAIT_TEST_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/injector")
endforeach()
