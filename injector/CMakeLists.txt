whywait_add_directories(imports stacks mpi)
find_path(SPDLOG_INCLUDE spdlog/logger.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp cupti/*.cpp events/*.cpp host/*.cpp memory/*.cpp nvtx/*.cpp sampler/*.cpp
  session/*.cpp store/*.cpp)
add_library(whywait_injector MODULE ${sources})
set_target_properties(whywait_injector PROPERTIES OUTPUT_NAME whywait LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(whywait_injector SYSTEM PRIVATE ${SPDLOG_INCLUDE})
target_compile_definitions(whywait_injector PRIVATE
  WHYWAIT_VERSION="${PROJECT_VERSION}" SPDLOG_FMT_EXTERNAL)
target_link_libraries(whywait_injector PRIVATE whywait_trace whywait_mpi whywait::cuda_headers fmt::fmt-header-only)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # A prefetch for writing is otherwise compiled as one for reading. Older processors ignore it.
  target_compile_options(whywait_injector PRIVATE -mprfchw)
endif()
# Private copies of everything, so that nothing clashes with the host's. NVTX may dlclose the library.
target_link_options(whywait_injector PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--exclude-libs,ALL LINKER:-z,nodelete LINKER:-z,now)
