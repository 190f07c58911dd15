// A control. The host spends nearly all its time in a sync after each kernel, and "fixed" drops those syncs. That gains
// nothing, because the GPU was busy throughout and the host had nothing else to do.
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kPasses = 3;
constexpr int kCount = 64 * kWordsPerMiB;
constexpr int kRounds = 500;

int main(int argc, char** argv) {
  Run run(argc, argv);
  cudaStream_t stream = new_stream();
  Word* state = device_words(kCount);
  generate<<<blocks_for(kCount), kThreads, 0, stream>>>(state, kCount, 0, 0);

  while (run.next_step()) {
    for (int pass = 0; pass < kPasses; ++pass) {
      transform<<<blocks_for(kCount), kThreads, 0, stream>>>(state, state, kCount, kRounds, 0);
      if (!run.fixed()) CHECK(cudaStreamSynchronize(stream));
    }
    CHECK(cudaDeviceSynchronize());
  }
  return run.finish(spot_check_device(state, kCount, [&](int i) { return mix(i, run.steps() * kPasses * kRounds); }));
}
