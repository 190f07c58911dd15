find_package(GTest REQUIRED)
include(GoogleTest)

whywait_add_directories(import symbols analysis snippets job cli page package python)
if(WHYWAIT_HAVE_CUDA)
  whywait_add_directories(standin injector stacks probe gpu)
endif()
