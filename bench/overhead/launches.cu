// launches THREADS LAUNCHES ROUNDS: each thread launches an empty kernel on its own stream. Prints the median round's
// nanoseconds per launch of one thread, then its peak resident megabytes after a tenth of the rounds and after all,
// then the time at which main() returns.

#include <cuda_runtime.h>
#include <unistd.h>

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <vector>

__global__ void empty() {}

namespace {

double seconds() { return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count(); }

double resident_megabytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE) / 1e6;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const int thread_count = std::atoi(argv[1]), launches = std::atoi(argv[2]), rounds = std::atoi(argv[3]);
  if (cudaFree(nullptr) != cudaSuccess) return 77;
  std::barrier gate(thread_count + 1);
  std::vector<std::jthread> threads;
  for (int at = 0; at < thread_count; ++at) {
    threads.emplace_back([&] {
      cudaStream_t stream = nullptr;
      cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
      for (int round = 0; round < rounds; ++round) {
        for (int launch = 0; launch < launches; ++launch) empty<<<1, 1, 0, stream>>>();
        if (cudaStreamSynchronize(stream) != cudaSuccess) std::abort();
        gate.arrive_and_wait();
      }
    });
  }
  std::vector<double> times;
  double early = 0, most = 0;
  for (int round = 0; round < rounds; ++round) {
    const double start = seconds();
    gate.arrive_and_wait();
    times.push_back(seconds() - start);
    most = std::max(most, resident_megabytes());
    if (round == rounds / 10) early = most;
  }
  std::sort(times.begin(), times.end());
  std::printf("%.1f %.1f %.1f %.6f\n", times[rounds / 2] * 1e9 / launches, early, most, seconds());
}
