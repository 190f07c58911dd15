// A kernel of exactly one wave needs two while a communication kernel holds some of the SMs. The fix is to size it for
// the SMs that are left. `exchange` stands in for communication, so report with `--communication exchange`.
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kCount = 8 * kWordsPerMiB;
constexpr int kRounds = 1'200;
constexpr int kWideBlock = 1024;
constexpr int kExchangeBlocks = 16;
constexpr int kLaunches = 12;
constexpr int kLaunchesBeside = 5;
constexpr long long kExchangeCycles = 6'000'000;

__global__ void exchange() {
  for (const long long start = clock64(); clock64() - start < kExchangeCycles;) {
  }
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  cudaDeviceProp gpu;
  CHECK(cudaGetDeviceProperties(&gpu, 0));
  // With all of an SM's shared memory, no two blocks share one.
  const int shared_bytes = static_cast<int>(gpu.sharedMemPerBlockOptin);
  CHECK(cudaFuncSetAttribute(exchange, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  CHECK(cudaFuncSetAttribute(generate, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  cudaStream_t compute = new_stream();
  cudaStream_t network = new_stream();
  Word* words = device_words(kCount);

  while (run.next_step()) {
    exchange<<<kExchangeBlocks, kThreads, shared_bytes, network>>>();
    for (int launch = 0; launch < kLaunches; ++launch) {
      const int blocks = gpu.multiProcessorCount - (run.fixed() && launch < kLaunchesBeside ? kExchangeBlocks : 0);
      generate<<<blocks, kWideBlock, shared_bytes, compute>>>(words, kCount, kRounds, run.step());  // SLOW: two waves
    }
    CHECK(cudaDeviceSynchronize());
  }
  return run.finish(spot_check_device(words, kCount, [&](int i) { return mix(i + run.step(), kRounds); }));
}
