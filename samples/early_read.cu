// The host reads each batch's score at once, only to add it to a total, and so prepares the next batch while the GPU
// idles. The fix is to defer the sync, and read all the scores at the end of the step.
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kBatches = 4;
constexpr int kCount = 16 * kWordsPerMiB;
constexpr int kRounds = 2'000;
constexpr int kHostRounds = 400'000;

int main(int argc, char** argv) {
  Run run(argc, argv);
  cudaStream_t stream = new_stream();
  Word* result = device_words(kCount);
  Word* scores = pinned_words(kBatches);
  Word seeds[kBatches];
  Word total = 0;

  while (run.next_step()) {
    total = 0;
    for (int batch = 0; batch < kBatches; ++batch) {
      seeds[batch] = mix(run.step() * kBatches + batch, kHostRounds);
      generate<<<blocks_for(kCount), kThreads, 0, stream>>>(result, kCount, kRounds, seeds[batch]);
      CHECK(cudaMemcpyAsync(&scores[batch], result, sizeof(Word), cudaMemcpyDeviceToHost, stream));
      if (!run.fixed()) {
        CHECK(cudaStreamSynchronize(stream));  // SLOW: too early
        total += scores[batch];
      }
    }
    CHECK(cudaDeviceSynchronize());
    if (run.fixed()) {
      for (int batch = 0; batch < kBatches; ++batch) total += scores[batch];
    }
  }

  Word expected = 0;
  for (const Word seed : seeds) expected += mix(seed, kRounds);
  return run.finish(total == expected);
}
