function(whywait_add_directories)
  foreach(directory IN LISTS ARGN)
    add_subdirectory(${directory})
  endforeach()
endfunction()

# whywait_layer(NAME dependency...): a library of every source below this directory, linked only to what it names.
function(whywait_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# whywait_tests(NAME dependency...): a GoogleTest executable of the *_test.cpp files in this directory.
function(whywait_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE
    WHYWAIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" WHYWAIT_BINARY_DIR="${PROJECT_BINARY_DIR}")
  # Test code is compiled far more than it runs.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main ${ARGN})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name} TIMEOUT 300)
endfunction()
