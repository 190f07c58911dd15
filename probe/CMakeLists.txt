# The experiments and their results, which know nothing of CUDA.
add_library(whywait_probe STATIC abilities.cpp result_json.cpp result_text.cpp tracer_cost.cpp)
target_link_libraries(whywait_probe PUBLIC whywait_model PRIVATE whywait::rapidjson)

add_executable(whywait-probe cuda_gpu.cpp driver.cpp loops.cpp main.cpp)
target_link_libraries(whywait-probe PRIVATE whywait_probe whywait::cuda_headers ${CMAKE_DL_LIBS})
target_link_options(whywait-probe PRIVATE -static-libstdc++ -static-libgcc)
