# The programs are built by hand, so that their flags are the ones named here whatever the build's own.
set(programs ${CMAKE_CURRENT_SOURCE_DIR}/programs)
set(built ${CMAKE_CURRENT_BINARY_DIR})
set(linking -L${built} -lcudart -Xlinker -rpath -Xlinker ${built} -Xlinker --build-id)

add_custom_command(OUTPUT libcudart.so DEPENDS ${programs}/cudart.c VERBATIM
  COMMAND ${CMAKE_C_COMPILER} -shared -fPIC -Wl,--build-id ${programs}/cudart.c -o libcudart.so -ldl)
set(outputs libcudart.so)

# symbols_program(NAME SOURCE compiler flag...)
function(symbols_program name source compiler)
  add_custom_command(OUTPUT ${name} DEPENDS ${programs}/${source} ${programs}/here.h libcudart.so VERBATIM
    COMMAND ${compiler} ${programs}/${source} -o ${name} ${linking} ${ARGN})
  set(outputs ${outputs} ${name} PARENT_SCOPE)
endfunction()

symbols_program(host_O0 host.cpp ${CMAKE_CXX_COMPILER} -O0 -g -no-pie)
symbols_program(host_O2 host.cpp ${CMAKE_CXX_COMPILER} -O2 -g)
symbols_program(host_g1 host.cpp ${CMAKE_CXX_COMPILER} -O2 -g1 -fno-plt -DWITHOUT_SCOPES)
symbols_program(host_dwarf4 host.cpp ${CMAKE_CXX_COMPILER} -O2 -gdwarf-4 -gz)
symbols_program(host_split host.cpp ${CMAKE_CXX_COMPILER} -O2 -g -gsplit-dwarf)
symbols_program(host_no_debug host.cpp ${CMAKE_CXX_COMPILER} -O2)
symbols_program(host_no_id host.cpp ${CMAKE_CXX_COMPILER} -O2 -g -Wl,--build-id=none)
if(CUDAToolkit_NVCC_EXECUTABLE AND WHYWAIT_SAMPLES)
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE})
  set(nvcc_flags -ccbin ${CMAKE_CXX_COMPILER} -cudart none -ldl)
  symbols_program(launch_O0 launch.cu ${nvcc} -O0 -g ${nvcc_flags})
  symbols_program(launch_O2 launch.cu ${nvcc} -O2 -g ${nvcc_flags})
  symbols_program(launch_no_debug launch.cu ${nvcc} -O2 ${nvcc_flags})
  symbols_program(thrust thrust.cu ${nvcc} -O2 -g ${nvcc_flags})
endif()
add_custom_target(symbols_programs DEPENDS ${outputs})

whywait_tests(symbols_tests whywait_symbols whywait_trace whywait::dw)
add_dependencies(symbols_tests symbols_programs)

# For gpu/check.sh.
add_executable(check_sites gpu/check_sites.cpp)
set_target_properties(check_sites PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${built})
target_compile_options(check_sites PRIVATE -O0)
target_link_libraries(check_sites PRIVATE whywait_symbols whywait_import)
