whywait_layer(whywait_import whywait_model)
target_link_libraries(whywait_import PRIVATE whywait_trace whywait::sqlite whywait::zlib whywait::rapidjson)
target_link_libraries(whywait_import PRIVATE Threads::Threads)

# Only libstdc++'s archive has the demangler's entry point that can be stopped. Taking just that member leaves the
# choice between a static and a shared libstdc++ to each program.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
  OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE)
add_custom_command(OUTPUT cp-demangle.o COMMAND ${CMAKE_AR} x ${archive} cp-demangle.o DEPENDS ${archive} VERBATIM)
target_sources(whywait_import PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cp-demangle.o)
