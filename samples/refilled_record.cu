// A trap. Small records are uploaded one by one, each from the same variable.
//
//     refilled_record slow|fixed          the fix is to pack them into a buffer of their own, and copy that
//     refilled_record fixed tempting      one copy from the variable brings only the last record
#include <algorithm>
#include <vector>

#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kRecords = 160;
constexpr int kRecordWords = 64;
constexpr size_t kRecordBytes = kRecordWords * sizeof(Word);
constexpr int kCount = kRecords * kRecordWords;
constexpr int kRounds = 60'000;

int main(int argc, char** argv) {
  Run run(argc, argv, "[tempting]");
  cudaStream_t stream = new_stream();
  std::vector<Word> record(kCount);  // Only its first words are used.
  Word *packed = pinned_words(kCount), *device = device_words(kCount);

  while (run.next_step()) {
    for (int at = 0; at < kCount; at += kRecordWords) {
      std::fill_n(record.data(), kRecordWords, at + run.step());
      if (run.fixed()) {
        std::copy_n(record.data(), kRecordWords, packed + at);
      } else {
        CHECK(cudaMemcpyAsync(device + at, record.data(), kRecordBytes, cudaMemcpyHostToDevice, stream));  // SLOW: tiny
      }
    }
    if (run.fixed()) {
      const Word* all = run.has("tempting") ? record.data() : packed;
      CHECK(cudaMemcpyAsync(device, all, kRecords * kRecordBytes, cudaMemcpyHostToDevice, stream));
    }
    transform<<<blocks_for(kCount), kThreads, 0, stream>>>(device, device, kCount, kRounds, 0);
    CHECK(cudaStreamSynchronize(stream));
  }
  const auto expected = [&](int i) { return mix(i - i % kRecordWords + run.step(), kRounds); };
  return run.finish(spot_check_device(device, kCount, expected));
}
