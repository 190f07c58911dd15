// A trap. Two streams never run together, since the second waits for the first, and it has to: it reads the result.
//
//     needed_wait slow              nothing can be gained
//     needed_wait slow tempting     without the wait, it reads the step before
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kCount = kFewBlocks * kThreads;
constexpr int kRounds = 150'000;

int main(int argc, char** argv) {
  Run run(argc, argv, "[tempting]");
  cudaStream_t first = new_stream(), second = new_stream();
  cudaEvent_t made = new_event();
  Word* features = device_words(kCount);
  Word* result = device_words(kCount);

  while (run.next_step()) {
    generate<<<kFewBlocks, kThreads, 0, first>>>(features, kCount, kRounds, run.step());
    CHECK(cudaEventRecord(made, first));
    if (!run.has("tempting")) CHECK(cudaStreamWaitEvent(second, made));
    transform<<<kFewBlocks, kThreads, 0, second>>>(result, features, kCount, kRounds, 0);
    CHECK(cudaDeviceSynchronize());
  }
  return run.finish(spot_check_device(result, kCount, [&](int i) { return mix(i + run.step(), 2 * kRounds); }));
}
