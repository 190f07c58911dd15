// A control. Independent kernels run in turn on one stream, and "fixed" gives them a stream each. That gains nothing,
// because each kernel fills the GPU by itself.
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kKernels = 4;
constexpr int kCount = 64 * kWordsPerMiB;
constexpr int kRounds = 400;

int main(int argc, char** argv) {
  Run run(argc, argv);
  cudaStream_t streams[kKernels];
  Word* results[kKernels];
  for (int i = 0; i < kKernels; ++i) {
    streams[i] = i == 0 || run.fixed() ? new_stream() : streams[0];
    results[i] = device_words(kCount);
  }

  while (run.next_step()) {
    for (int i = 0; i < kKernels; ++i) {
      generate<<<blocks_for(kCount), kThreads, 0, streams[i]>>>(results[i], kCount, kRounds, run.step());
    }
    CHECK(cudaDeviceSynchronize());
  }

  const auto expected = [&](int i) { return mix(i + run.step(), kRounds); };
  bool correct = true;
  for (const Word* result : results) correct = correct && spot_check_device(result, kCount, expected);
  return run.finish(correct);
}
