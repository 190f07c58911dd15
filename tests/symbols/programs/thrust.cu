#include <thrust/system/cuda/memory_resource.h>

#include "here.h"

// clang-format off
int main() {
  thrust::system::cuda::memory_resource resource;
  HERE("main") const auto memory = resource.allocate(64);
  HERE("main") resource.deallocate(memory, 64);
  return 0;
}
