# whywait_cuda_program(TARGET source output): a program with statically linked cudart and line tables, for any GPU
# since Turing. Calling nvcc directly spares a build that wants nothing else CMake's slow detection of it.
function(whywait_cuda_program target source output)
  get_filename_component(directory ${output} DIRECTORY)
  file(MAKE_DIRECTORY ${directory})
  add_custom_command(OUTPUT ${output} DEPENDS ${source} VERBATIM
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -std=c++17 -O1 -g -arch=compute_75
      ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output})
  add_custom_target(${target} ALL DEPENDS ${output})
endfunction()
