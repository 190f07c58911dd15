#include <memory>

#include "here.h"

extern "C" int cudaFree(void*);
extern "C" int cudaDeviceSynchronize();

// clang-format off
inline void inlined() {
  HERE("inlined") cudaDeviceSynchronize();
}

__attribute__((noinline)) void ends_in_call() {
  HERE("ends_in_call") cudaDeviceSynchronize();
}

__attribute__((noinline)) void ends_in_either(int which) {
  if (which > 0) {
    HERE("ends_in_either") cudaFree(nullptr);
  } else {
    ends_in_call();
  }
}

namespace solver {
template <typename Value>
struct Grid {
  __attribute__((noinline)) void step(Value* memory) const {
    HERE("solver::Grid::step") std::unique_ptr<Value, int (*)(void*)>(memory, cudaFree).reset();
    inlined();
  }
};
}  // namespace solver

int main(int count, char**) {
  HERE("main") cudaFree(nullptr);
  inlined();
  ends_in_call();
  ends_in_either(count);
  ends_in_either(-count);
  solver::Grid<int>().step(&count);
#ifndef WITHOUT_SCOPES  // -g1 does not say which function holds an inlined lambda.
  [&] { HERE("main") cudaFree(&count); }();
#endif
  return 0;
}
