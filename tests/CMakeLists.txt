find_package(GTest REQUIRED)
include(GoogleTest)

whywait_add_directories(support model import symbols analysis job report cli page package)
if(WHYWAIT_HAVE_CUDA)
  whywait_add_directories(standin injector stacks probe gpu)
endif()
