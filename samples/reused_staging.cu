// A trap. Each batch gets a pinned buffer of its own, and freeing it waits for the device. Allocated once, the buffer
// is refilled while its upload is still queued.
//
//     reused_staging slow|fixed          the fix is to allocate once, and sync where the free did
//     reused_staging fixed tempting      allocating once alone lets the refill overtake the upload
#include <algorithm>

#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kBatches = 4;
constexpr int kCount = kWordsPerMiB;
constexpr size_t kBytes = kCount * sizeof(Word);
constexpr int kRounds = 40'000, kHostRounds = 200'000;

__global__ void accumulate(Word* totals, const Word* batch) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  totals[i] += mix(batch[i], kRounds);
}

int main(int argc, char** argv) {
  Run run(argc, argv, "[tempting]");
  cudaStream_t stream = new_stream();
  Word *device = device_words(kCount), *totals = device_words(kCount), *staging = nullptr;
  CHECK(cudaMemsetAsync(totals, 0, kBytes, stream));
  if (run.fixed()) CHECK(cudaMallocHost(&staging, kBytes));

  Word batches = 0;
  while (run.next_step()) {
    for (int batch = 0; batch < kBatches; ++batch) {
      if (!run.fixed()) CHECK(cudaMallocHost(&staging, kBytes));  // SLOW: allocation
      std::fill_n(staging, kThreads, mix(batches++, kHostRounds));
      CHECK(cudaMemcpyAsync(device, staging, kBytes, cudaMemcpyHostToDevice, stream));
      accumulate<<<blocks_for(kCount), kThreads, 0, stream>>>(totals, device);
      if (!run.fixed()) CHECK(cudaFreeHost(staging));  // SLOW: allocation
      if (run.fixed() && !run.has("tempting")) CHECK(cudaDeviceSynchronize());
    }
    CHECK(cudaStreamSynchronize(stream));
  }

  Word expected = 0;
  for (Word batch = 0; batch < batches; ++batch) expected += mix(batch, kHostRounds + kRounds);
  return run.finish(spot_check_device(totals, kThreads, [&](int) { return expected; }));
}
