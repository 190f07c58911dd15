# Embeds the compiled page, which is committed so that building needs no Node.
foreach(kind js css)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/generated/page.${kind} page_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/generated/page.${kind})
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/assets.cpp.in page_assets.cpp @ONLY)
target_sources(whywait_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_assets.cpp)
target_link_libraries(whywait_report PRIVATE whywait::zlib)
