find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(whywait ${sources})
target_compile_definitions(whywait PRIVATE WHYWAIT_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to optimise, and nothing in this layer is hot.
target_compile_options(whywait PRIVATE $<$<CONFIG:Release>:-Og>)
target_link_options(whywait PRIVATE -static-libstdc++ -static-libgcc)
target_link_libraries(whywait PRIVATE CLI11::CLI11 Threads::Threads
  whywait_trace whywait_model whywait_import whywait_symbols whywait_analysis whywait_job whywait_report)
