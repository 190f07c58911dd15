# With PYTHONPATH=BUILD/python, Python imports the sources as they are edited, and they run this build's binaries.
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/whywait ${CMAKE_CURRENT_BINARY_DIR}/whywait SYMBOLIC)
endif()
