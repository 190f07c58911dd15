// A trap. A producer on a blocking stream and a consumer on the legacy default stream share one buffer, and nothing
// but the default stream's implicit waits keeps them in turn. The step's result goes to pageable memory.
//
//     implicit_order slow|fixed           the fix is to pin that memory
//     implicit_order fixed tempting       with a non-blocking stream the two kernels race
#include <vector>

#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kBatches = 4;
constexpr int kCount = kWordsPerMiB;
constexpr int kRounds = 300;
constexpr int kTotal = 16 * kWordsPerMiB;

int main(int argc, char** argv) {
  Run run(argc, argv, "[tempting]");
  cudaStream_t producer = new_stream(run.has("tempting") ? cudaStreamNonBlocking : cudaStreamDefault);
  std::vector<Word> pageable(kTotal);
  Word* host = run.fixed() ? pinned_words(kTotal) : pageable.data();
  Word *handed_over = device_words(kCount), *results = device_words(kTotal);

  bool correct = true;
  while (run.next_step()) {
    for (int batch = 0; batch < kBatches; ++batch) {
      generate<<<kFewBlocks, kThreads, 0, producer>>>(handed_over, kCount, kRounds, run.step() * kBatches + batch);
      transform<<<kFewBlocks, kThreads>>>(results + batch * kCount, handed_over, kCount, kRounds / 2, 0);
    }
    CHECK(cudaMemcpy(host, results, kTotal * sizeof(Word), cudaMemcpyDeviceToHost));  // SLOW: pageable
    for (int batch = 0; batch < kBatches; ++batch) {
      const auto expected = [&](int i) { return mix(i + run.step() * kBatches + batch, kRounds + kRounds / 2); };
      correct = spot_check(host + batch * kCount, kCount, expected) && correct;
    }
  }
  return run.finish(correct);
}
