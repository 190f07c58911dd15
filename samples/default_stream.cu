// Four streams whose kernels could run side by side. A tiny kernel that counts the batches is launched without a
// stream, and the legacy default stream orders everything before it against everything after it.
//
//     default_stream slow|fixed               the fix is to give that kernel a stream
//     default_stream fixed non-blocking       or to make the other streams non-blocking
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kBatches = 4;
constexpr int kCount = kWordsPerMiB;
constexpr int kRounds = 2'400;

__global__ void count_batch(Word* batches_issued) { ++*batches_issued; }

int main(int argc, char** argv) {
  Run run(argc, argv, "[non-blocking]");
  const bool non_blocking = run.fixed() && run.has("non-blocking");
  cudaStream_t bookkeeping = run.fixed() && !non_blocking ? new_stream(cudaStreamDefault) : nullptr;
  cudaStream_t streams[kBatches];
  Word* results[kBatches];
  for (int i = 0; i < kBatches; ++i) {
    streams[i] = new_stream(non_blocking ? cudaStreamNonBlocking : cudaStreamDefault);
    results[i] = device_words(kCount);
  }
  Word* batches_issued = device_words(1);
  CHECK(cudaMemset(batches_issued, 0, sizeof(Word)));

  while (run.next_step()) {
    for (int i = 0; i < kBatches; ++i) {
      generate<<<kFewBlocks, kThreads, 0, streams[i]>>>(results[i], kCount, kRounds, run.step());
      count_batch<<<1, 1, 0, bookkeeping>>>(batches_issued);  // SLOW: default stream
    }
    CHECK(cudaDeviceSynchronize());
  }

  const auto expected = [&](int i) { return mix(i + run.step(), kRounds); };
  bool correct = spot_check_device(batches_issued, 1, [&](int) -> Word { return kBatches * run.steps(); });
  for (const Word* result : results) correct = correct && spot_check_device(result, kCount, expected);
  return run.finish(correct);
}
