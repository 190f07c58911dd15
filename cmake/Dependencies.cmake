# Third-party libraries. They are linked statically so that the binaries can be copied to a machine that lacks them.
if(WHYWAIT_RECORDER)
  find_package(CUDAToolkit QUIET)
  find_path(CUPTI_INCLUDE cupti_activity.h
    HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
  if(CUDAToolkit_FOUND AND CUPTI_INCLUDE)
    set(WHYWAIT_HAVE_CUDA ON)
    add_library(whywait::cuda_headers INTERFACE IMPORTED GLOBAL)
    target_include_directories(whywait::cuda_headers INTERFACE ${CUPTI_INCLUDE} ${CUDAToolkit_INCLUDE_DIRS})
  else()
    message(STATUS "No CUDA toolkit with CUPTI headers found: building the analyzer only")
  endif()
endif()

# Names every missing package at once, before the first search for one of them fails.
set(missing_packages "")
macro(whywait_require_header header package)
  find_path(${package}_HEADER ${header})
  mark_as_advanced(${package}_HEADER)
  if(NOT ${package}_HEADER)
    string(APPEND missing_packages " ${package}")
  endif()
endmacro()
whywait_require_header(CLI/CLI.hpp libcli11-dev)
whywait_require_header(elfutils/libdwfl.h libdw-dev)
whywait_require_header(fmt/core.h libfmt-dev)
whywait_require_header(rapidjson/reader.h rapidjson-dev)
whywait_require_header(sqlite3.h libsqlite3-dev)
whywait_require_header(zlib.h zlib1g-dev)
if(WHYWAIT_HAVE_CUDA)
  whywait_require_header(spdlog/logger.h libspdlog-dev)
endif()
if(WHYWAIT_TESTS)
  whywait_require_header(gmock/gmock.h libgmock-dev)
endif()
if(missing_packages)
  message(FATAL_ERROR "Libraries are missing. On Debian and Ubuntu:\n"
    "  sudo apt-get install${missing_packages}\n"
    "scripts/demo installs them, with conda if you are not root. See docs/building.md.")
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# whywait_static_library(TARGET header library): an imported target that prefers the library's archive.
function(whywait_static_library target header library)
  find_path(${library}_INCLUDE ${header} REQUIRED)
  find_library(${library}_ARCHIVE NAMES lib${library}.a ${library} REQUIRED)
  add_library(${target} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${${library}_ARCHIVE}
    INTERFACE_INCLUDE_DIRECTORIES ${${library}_INCLUDE})
endfunction()

whywait_static_library(whywait::sqlite sqlite3.h sqlite3)
target_link_libraries(whywait::sqlite INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
whywait_static_library(whywait::zlib zlib.h z)

find_path(RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
add_library(whywait::rapidjson INTERFACE IMPORTED GLOBAL)
target_include_directories(whywait::rapidjson INTERFACE ${RAPIDJSON_INCLUDE})
