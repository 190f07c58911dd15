// Each step starts a thread per task, and none of them names a stream, so their small kernels queue up in the one
// legacy default stream. The fix is the per-thread default stream, as `nvcc --default-stream per-thread` would choose.
#include <thread>
#include <vector>

#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kTasks = 4, kPasses = 3;
constexpr int kCount = kFewBlocks * kThreads;
constexpr int kRounds = 40'000;

void run_task(Word* words, Word seed, cudaStream_t stream) {
  generate<<<kFewBlocks, kThreads, 0, stream>>>(words, kCount, kRounds, seed);  // SLOW: one stream for all
  for (int pass = 1; pass < kPasses; ++pass) {
    transform<<<kFewBlocks, kThreads, 0, stream>>>(words, words, kCount, kRounds, 0);  // SLOW: one stream for all
  }
  CHECK(cudaStreamSynchronize(stream));
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  Word* tasks[kTasks];
  for (Word*& words : tasks) words = device_words(kCount);

  while (run.next_step()) {
    std::vector<std::thread> threads;
    for (Word* words : tasks)
      threads.emplace_back(run_task, words, run.step(), run.fixed() ? cudaStreamPerThread : nullptr);
    for (std::thread& thread : threads) thread.join();
  }

  const auto expected = [&](int i) { return mix(i + run.step(), kPasses * kRounds); };
  bool correct = true;
  for (const Word* words : tasks) correct = correct && spot_check_device(words, kCount, expected);
  return run.finish(correct);
}
