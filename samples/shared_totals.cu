// A trap. Four threads add to the same totals, and only the default stream, which they share, makes them take turns.
//
//     shared_totals slow              nothing can be gained
//     shared_totals slow tempting     with a stream for each thread, they overwrite each other's sums
#include <thread>
#include <vector>

#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kTasks = 4;
constexpr int kCount = kFewBlocks * kThreads;
constexpr int kRounds = 100'000;

void run_task(Word* totals, cudaStream_t stream) {
  transform<<<kFewBlocks, kThreads, 0, stream>>>(totals, totals, kCount, kRounds, 0);
  CHECK(cudaStreamSynchronize(stream));
}

int main(int argc, char** argv) {
  Run run(argc, argv, "[tempting]");
  Word* totals = device_words(kCount);
  CHECK(cudaMemset(totals, 0, kCount * sizeof(Word)));

  while (run.next_step()) {
    std::vector<std::thread> threads;
    for (int task = 0; task < kTasks; ++task)
      threads.emplace_back(run_task, totals, run.has("tempting") ? cudaStreamPerThread : nullptr);
    for (std::thread& thread : threads) thread.join();
  }
  const Word expected = mix(0, run.steps() * kTasks * kRounds);
  return run.finish(spot_check_device(totals, kCount, [&](int) { return expected; }));
}
