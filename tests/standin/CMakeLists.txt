set(names "")
foreach(domain RUNTIME DRIVER)
  string(TOLOWER ${domain} header)
  file(STRINGS ${CUPTI_INCLUDE}/cupti_${header}_cbid.h lines REGEX "_TRACE_CBID_[_a-z].*= *[0-9]+")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "_TRACE_CBID_([A-Za-z0-9_]+) *= *([0-9]+)" ignored "${line}")
    string(APPEND names "{{CUPTI_CB_DOMAIN_${domain}_API, ${CMAKE_MATCH_2}}, \"${CMAKE_MATCH_1}\"},\n")
  endforeach()
endforeach()
# The capture that is played back has these calls, which the headers of CUDA 12 lack.
string(APPEND names [[
{{CUPTI_CB_DOMAIN_RUNTIME_API, 509}, "cudaMemcpyBatchAsync_v13000"},
{{CUPTI_CB_DOMAIN_DRIVER_API, 796}, "cuMemcpyBatchAsync_v2"},
{{CUPTI_CB_DOMAIN_DRIVER_API, 800}, "cuCtxSynchronize_v2"},
]])
file(CONFIGURE OUTPUT callback_names.inc CONTENT "${names}")

add_library(standin_driver SHARED activity.cpp callbacks.cpp driver.cpp playback.cpp queries.cpp)
target_include_directories(standin_driver PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(standin_driver PUBLIC whywait::cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(disk.cpp queries.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(standin_cupti SHARED version.cpp)
target_link_libraries(standin_cupti PRIVATE standin_driver)

add_library(standin_tool MODULE tool.cpp)
target_include_directories(standin_tool PRIVATE ${PROJECT_SOURCE_DIR})

add_library(standin_wayward_clock MODULE wayward_clock.cpp)
set_target_properties(standin_wayward_clock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(standin_framework MODULE framework.cpp)
target_link_libraries(standin_framework PRIVATE standin_driver)
set_target_properties(standin_framework PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(standin_program disk.cpp program.cpp)
target_compile_options(standin_program PRIVATE -O0 -g)
target_link_libraries(standin_program PRIVATE standin_driver)
add_dependencies(standin_program standin_cupti standin_framework standin_tool standin_wayward_clock whywait_injector)

add_library(standin_c10 SHARED c10.cpp)
add_library(standin_c10_cuda SHARED c10_cuda.cpp)
target_include_directories(standin_c10 PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(standin_c10_cuda PUBLIC standin_c10)
set_target_properties(standin_c10 PROPERTIES OUTPUT_NAME c10 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(standin_c10_cuda PROPERTIES OUTPUT_NAME c10_cuda LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(standin_numpy MODULE numpy.cpp)
target_include_directories(standin_numpy PRIVATE ${PROJECT_SOURCE_DIR})
set_target_properties(standin_numpy PROPERTIES PREFIX "" OUTPUT_NAME _multiarray_umath
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(standin_buffers buffers.cpp)
target_compile_options(standin_buffers PRIVATE -O0 -g -fno-pie)
target_link_options(standin_buffers PRIVATE -no-pie)
target_link_libraries(standin_buffers PRIVATE standin_driver standin_c10_cuda)
add_dependencies(standin_buffers standin_cupti standin_numpy whywait_injector)
set_target_properties(standin_buffers PROPERTIES POSITION_INDEPENDENT_CODE OFF RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(standin_copies copies.cpp)
target_link_libraries(standin_copies PRIVATE standin_driver)
add_dependencies(standin_copies standin_cupti whywait_injector)
set_target_properties(standin_copies PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(standin_blocks blocks.cpp)
target_link_libraries(standin_blocks PRIVATE standin_driver)
add_dependencies(standin_blocks standin_cupti whywait_injector)
set_target_properties(standin_blocks PROPERTIES ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(standin_threads threads.cpp)
target_link_libraries(standin_threads PRIVATE standin_driver)
add_dependencies(standin_threads standin_cupti whywait_injector)
set_target_properties(standin_threads PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(standin_nccl nccl.cpp)
target_compile_options(standin_nccl PRIVATE -O0)
target_link_libraries(standin_nccl PRIVATE standin_driver)
add_dependencies(standin_nccl standin_cupti whywait_injector)
set_target_properties(standin_nccl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set_target_properties(standin_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(standin_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(standin_tool PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(standin_program PROPERTIES ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
