# bin/whywait finds the rest from its own path, so the directories are fixed and the tree may be moved.
install(TARGETS whywait RUNTIME DESTINATION bin)
if(WHYWAIT_HAVE_CUDA)
  install(TARGETS whywait-probe whywait_injector RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
endif()
