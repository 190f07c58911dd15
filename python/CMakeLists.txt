# With PYTHONPATH=BUILD/python, Python imports the sources as they are edited, and they run this build's binaries.
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/whywait ${CMAKE_CURRENT_BINARY_DIR}/whywait SYMBOLIC)
endif()

add_executable(whywait_launcher launcher.c)
set_target_properties(whywait_launcher PROPERTIES
  OUTPUT_NAME whywait RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/launcher)
if(SKBUILD)
  install(TARGETS whywait_launcher RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT launcher EXCLUDE_FROM_ALL)
endif()
