# The capturing code as a library of its own, linked as libwhywait.so is, for programs to call without CUDA.
add_library(stacks_guest SHARED programs/guest.cpp)
target_link_libraries(stacks_guest PRIVATE whywait_mpi)
target_link_options(stacks_guest PRIVATE -Wl,--exclude-libs,ALL -Wl,-z,nodelete)
if(NOT WHYWAIT_SANITIZE)
  target_link_options(stacks_guest PRIVATE -static-libstdc++ -static-libgcc)
endif()

add_library(stacks_shapes STATIC programs/shapes.cpp)
target_link_libraries(stacks_shapes PUBLIC stacks_guest)
target_include_directories(stacks_shapes PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(stacks_shapes PRIVATE -O2 -fno-optimize-sibling-calls)

add_library(stacks_plugin_a MODULE programs/plugin.c)
add_library(stacks_plugin_b MODULE programs/plugin.c)
target_link_options(stacks_plugin_a PRIVATE -Wl,--build-id=0xaaaaaaaa)
target_link_options(stacks_plugin_b PRIVATE -Wl,--build-id=0xbbbbbbbb)
set_target_properties(stacks_guest stacks_plugin_a stacks_plugin_b PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

whywait_tests(stacks_tests stacks_shapes whywait_imports whywait_trace)
target_sources(stacks_tests PRIVATE ${PROJECT_SOURCE_DIR}/injector/sampler/cpus.cpp)
add_dependencies(stacks_tests stacks_plugin_a stacks_plugin_b)
target_compile_definitions(stacks_tests PRIVATE STACKS_SANITIZED=$<BOOL:${WHYWAIT_SANITIZE}>)

add_executable(stacks_benchmark EXCLUDE_FROM_ALL programs/benchmark.cpp)
set_target_properties(stacks_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(stacks_benchmark PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(stacks_benchmark PRIVATE stacks_guest)
