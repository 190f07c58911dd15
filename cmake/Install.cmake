# bin/whywait finds the rest from its own path, so the directories are fixed and the tree may be moved.
install(TARGETS whywait RUNTIME DESTINATION bin)
if(WHYWAIT_HAVE_CUDA)
  install(TARGETS whywait-probe whywait_injector RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
endif()

set(documentation share/doc/whywait)
install(FILES LICENSE THIRD_PARTY.md DESTINATION ${documentation})
install(FILES README.md CHANGELOG.md DESTINATION ${documentation} OPTIONAL)
install(DIRECTORY docs DESTINATION ${documentation})
set(WHYWAIT_NOTICES "" CACHE PATH "Licences and sources of the libraries linked in, to install as third-party/")
if(WHYWAIT_NOTICES)
  install(DIRECTORY ${WHYWAIT_NOTICES}/ DESTINATION ${documentation}/third-party)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME whywait-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
