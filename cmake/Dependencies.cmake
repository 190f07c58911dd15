# Third-party libraries. They are linked statically so that the binaries can be copied to a machine that lacks them.
if(WHYWAIT_RECORDER)
  set(cuda_headers ${WHYWAIT_CUDA_HEADERS})
  if(SKBUILD AND NOT cuda_headers)
    whywait_find_wheel_headers(cuda_headers)
  endif()
  if(NOT cuda_headers)
    find_package(CUDAToolkit QUIET)
    if(CUDAToolkit_FOUND)
      set(cuda_headers ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
    endif()
  endif()
  find_path(CUPTI_INCLUDE cupti_activity.h HINTS ${cuda_headers} NO_CMAKE_FIND_ROOT_PATH)
  if(CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_LESS 12)
    message(WARNING "The recorder needs CUDA 12 or later, and ${CUDAToolkit_BIN_DIR} has ${CUDAToolkit_VERSION}: "
      "building the analyzer only. Choose another toolkit with -DCUDAToolkit_ROOT in a new build directory.")
  elseif(cuda_headers AND CUPTI_INCLUDE)
    set(WHYWAIT_HAVE_CUDA ON)
    add_library(whywait::cuda_headers INTERFACE IMPORTED GLOBAL)
    foreach(directory IN LISTS CUPTI_INCLUDE cuda_headers)
      if(EXISTS ${directory})
        target_include_directories(whywait::cuda_headers INTERFACE ${directory})
      endif()
    endforeach()
  elseif(WHYWAIT_CUDA_HEADERS)
    message(FATAL_ERROR "There is no cupti_activity.h in WHYWAIT_CUDA_HEADERS: ${WHYWAIT_CUDA_HEADERS}")
  else()
    message(STATUS "No CUDA toolkit with CUPTI headers found: building the analyzer only")
  endif()
  # pip hides the output of a build that succeeds.
  if(SKBUILD AND NOT WHYWAIT_HAVE_CUDA)
    message(FATAL_ERROR "The recorder needs the headers of CUDA 12 or 13, which pip fetches unless it is given "
      "--no-build-isolation. With that flag, install a toolkit, or first:\n"
      "  pip install nvidia-cuda-cupti-cu12 nvidia-cuda-nvcc-cu12 nvidia-cuda-runtime-cu12 nvidia-nvtx-cu12\n"
      "For a whywait that only reads traces, set CMAKE_ARGS=-DWHYWAIT_RECORDER=OFF.")
  endif()
endif()

# Names every missing package at once, before the first search for one of them fails.
set(missing_packages "")
function(whywait_require_header header package)
  find_path(found_header ${header} NO_CACHE)
  if(NOT found_header)
    set(missing_packages "${missing_packages} ${package}" PARENT_SCOPE)
  endif()
endfunction()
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
  whywait_require_header(rapidcheck.h librapidcheck-dev)
endif()
if(SKBUILD)
  whywait_provide_libraries("${missing_packages}")
elseif(missing_packages)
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
if(WHYWAIT_HAVE_CUDA AND NOT sqlite3_ARCHIVE MATCHES "\\.a$")
  message(WARNING "There is no libsqlite3.a, so libwhywait.so will load ${sqlite3_ARCHIVE} into the programs that it "
    "traces, where it takes the place of their own SQLite. Name a static one with -Dsqlite3_ARCHIVE.")
endif()
whywait_static_library(whywait::zlib zlib.h z)

find_path(RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
add_library(whywait::rapidjson INTERFACE IMPORTED GLOBAL)
target_include_directories(whywait::rapidjson INTERFACE ${RAPIDJSON_INCLUDE})
