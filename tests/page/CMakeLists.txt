find_program(NODE node)

file(GLOB files CONFIGURE_DEPENDS *.test.mjs)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  if(NODE)
    add_test(NAME page.${name} COMMAND ${NODE} ${file})
  else()
    add_test(NAME page.${name} COMMAND ${CMAKE_COMMAND} -E echo "# SKIP no node on PATH")
  endif()
  set_tests_properties(page.${name} PROPERTIES LABELS page TIMEOUT 300 SKIP_REGULAR_EXPRESSION "# SKIP "
    ENVIRONMENT "WHYWAIT_TEST_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
