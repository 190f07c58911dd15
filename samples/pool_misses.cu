// A program that allocates from a pool, and misses it every step: by default the pool gives its free memory back at
// each sync. The fix is to raise its release threshold.
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kCount = 256 * kWordsPerMiB;
constexpr int kRounds = 50;

int main(int argc, char** argv) {
  Run run(argc, argv);
  cudaStream_t stream = new_stream();
  Word* result = device_words(kCount);
  if (run.fixed()) {
    cudaMemPool_t pool = nullptr;
    std::uint64_t keep = UINT64_MAX;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  }

  while (run.next_step()) {
    Word* scratch = nullptr;
    CHECK(cudaMallocAsync(&scratch, kCount * sizeof(Word), stream));  // SLOW: maps memory anew
    generate<<<blocks_for(kCount), kThreads, 0, stream>>>(scratch, kCount, kRounds, run.step());
    transform<<<blocks_for(kCount), kThreads, 0, stream>>>(result, scratch, kCount, kRounds, 0);
    CHECK(cudaFreeAsync(scratch, stream));
    CHECK(cudaStreamSynchronize(stream));
  }
  return run.finish(spot_check_device(result, kCount, [&](int i) { return mix(i + run.step(), 2 * kRounds); }));
}
