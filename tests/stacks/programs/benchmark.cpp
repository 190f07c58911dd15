// Prints the processor time that taking a stack costs, at the depths of a CUDA C++ program and of PyTorch.
#include <cstdio>
#include <ctime>
#include <initializer_list>

#include "tests/stacks/programs/guest.hpp"

namespace {

constexpr int kCalls = 2'000'000;

double cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
}

template <typename Work>
__attribute__((noinline)) void at_depth(int frames, const Work& work) {
  frames > 0 ? at_depth(frames - 1, work) : work();
  asm volatile("" ::: "memory");
}

template <typename Take>
double cost_ns(int frames, int calls, Take take) {
  const double start = cpu_ns();
  at_depth(frames, [&] {
    for (int call = 0; call < calls; ++call) take();
  });
  return (cpu_ns() - start) / calls;
}

}  // namespace

int main() {
  guest_start();
  guest_capture();
  for (const int frames : {15, 60}) {
    const double first = cost_ns(frames, 1, guest_capture);
    const double again = cost_ns(frames, kCalls, guest_capture);
    const double launch = cost_ns(frames, kCalls, [] { guest_sample(&kCalls, nullptr); });
    std::printf("%d frames: first time %.0f ns, again %.0f ns, launch %.0f ns\n", frames, first, again, launch);
  }
}
