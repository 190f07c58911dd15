// Three partitions are weighed and scanned, each on its own stream. Thrust allocates and frees scratch memory for every
// scan, and the free waits for the whole device. The fix is to give Thrust an allocator that keeps its memory.
#include <thrust/scan.h>
#include <thrust/system/cuda/execution_policy.h>

#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kPartitions = 3;
constexpr int kCount = 4 * kWordsPerMiB;
constexpr int kBlocks = 40;
constexpr int kRounds = 900;

/// One block of scratch memory, for calls on one stream that need one block at a time.
class Scratch {
 public:
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes) {
    if (bytes > capacity_) {
      CHECK(cudaFree(block_));
      CHECK(cudaMalloc(&block_, bytes));
      capacity_ = bytes;
    }
    return block_;
  }
  void deallocate(char*, size_t) {}

 private:
  char* block_ = nullptr;
  std::ptrdiff_t capacity_ = 0;
};

struct Partition {
  cudaStream_t stream = new_stream();
  Word* weights = device_words(kCount);
  Word* offsets = device_words(kCount);
  Scratch scratch;
};

int main(int argc, char** argv) {
  Run run(argc, argv);
  Partition partitions[kPartitions];

  while (run.next_step()) {
    for (auto& [stream, weights, offsets, scratch] : partitions) {
      generate<<<kBlocks, kThreads, 0, stream>>>(weights, kCount, kRounds, run.step());
      if (run.fixed()) {
        thrust::inclusive_scan(thrust::cuda::par_nosync(scratch).on(stream), weights, weights + kCount, offsets);
      } else {
        const auto policy = thrust::cuda::par_nosync.on(stream);
        thrust::inclusive_scan(policy, weights, weights + kCount, offsets);  // SLOW: allocates
      }
    }
    CHECK(cudaDeviceSynchronize());
  }

  bool correct = true;
  for (const Partition& partition : partitions) {
    Word last[2];
    CHECK(cudaMemcpy(last, partition.offsets + kCount - 2, sizeof last, cudaMemcpyDeviceToHost));
    correct = correct && last[1] - last[0] == mix(kCount - 1 + run.step(), kRounds);
  }
  return run.finish(correct);
}
