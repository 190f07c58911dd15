# bin/whywait finds the rest from its own path, so the directories are fixed and the tree may be moved.
# pyproject.toml names the components that a wheel takes.
function(whywait_ship target directory)
  # Drops the unused parts of the static libraries, a tenth of the download.
  target_link_options(${target} PRIVATE LINKER:--gc-sections)
  install(TARGETS ${target} DESTINATION ${directory} COMPONENT programs)
endfunction()

whywait_ship(whywait bin)
if(WHYWAIT_HAVE_CUDA)
  whywait_ship(whywait-probe bin)
  whywait_ship(whywait_injector lib)
endif()

set(documentation share/doc/whywait)
install(FILES LICENSE THIRD_PARTY.md DESTINATION ${documentation} COMPONENT licences)
install(FILES README.md CHANGELOG.md DESTINATION ${documentation} OPTIONAL)
install(DIRECTORY docs DESTINATION ${documentation})
set(WHYWAIT_NOTICES "" CACHE PATH "Licences and sources of the libraries linked in, to install as third-party/")
if(WHYWAIT_NOTICES)
  install(DIRECTORY ${WHYWAIT_NOTICES}/ DESTINATION ${documentation}/third-party COMPONENT licences)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME whywait-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
