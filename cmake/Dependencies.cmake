# Third-party libraries. They are linked statically so that the binaries can be copied to a machine that lacks them.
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
