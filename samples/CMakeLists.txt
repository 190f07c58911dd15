# Every .cu (runtime API) and .cpp (driver API) file here is one sample, built into samples/ in the build directory.
if(NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "No nvcc found: not building the samples")
  return()
endif()
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # PTX alone is the quickest to compile, and runs on every GPU since Turing.
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_FLAGS_RELEASE "-O2")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
set(CMAKE_UNITY_BUILD OFF)
# The stub libcuda must not end up on the run-time search path.
set(CMAKE_SKIP_BUILD_RPATH ON)

# Line tables with relative paths, so that a recording names samples/halo.cu wherever it was built. ccache may hand
# the compiler paths from the build directory.
file(RELATIVE_PATH from_build ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
set(line_flags -g -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -ffile-prefix-map=${PROJECT_BINARY_DIR}=.
  -ffile-prefix-map=${from_build}=samples)
add_library(sample_common STATIC common/run.cpp)
target_include_directories(sample_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(sample_common PUBLIC whywait::cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
foreach(flag IN LISTS line_flags)
  # nvcc hands its host flags to a shell, which would split a path at a space.
  target_compile_options(sample_common PUBLIC "$<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler='${flag}',${flag}>")
endforeach()

add_custom_target(samples)
function(whywait_sample name source)
  add_executable(sample_${name} ${source})
  set_target_properties(sample_${name} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE CXX)
  target_link_libraries(sample_${name} PRIVATE sample_common ${ARGN})
  add_dependencies(samples sample_${name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cu *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  if(source MATCHES "\\.cu$")
    whywait_sample(${name} ${source})
  elseif(TARGET CUDA::cuda_driver)
    whywait_sample(${name} ${source} CUDA::cuda_driver)
  endif()
endforeach()

whywait_sample(neighbour jobs/neighbour.cu)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  whywait_sample(halo_mpi halo.cu MPI::MPI_CXX)
  target_compile_definitions(sample_halo_mpi PRIVATE SAMPLE_WITH_MPI)
  whywait_sample(stencil jobs/stencil.cu MPI::MPI_CXX)
endif()
