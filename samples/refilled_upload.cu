// A trap. The host refills its one pageable buffer as soon as each upload's call has returned, which is safe only
// because the driver has staged the data by then.
//
//     refilled_upload slow|fixed          the fix is to pin the buffer and wait for each upload
//     refilled_upload fixed tempting      pinning alone lets the refill overtake the upload
#include <algorithm>
#include <vector>

#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kBatches = 4;
constexpr int kCount = 16 * kWordsPerMiB;
constexpr size_t kBytes = kCount * sizeof(Word);
constexpr int kHeader = 1'024;  // The words that differ between batches.
constexpr int kRounds = 100;

__global__ void accumulate(Word* totals, const Word* batch) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  totals[i] += mix(batch[i], kRounds);
}

int main(int argc, char** argv) {
  Run run(argc, argv, "[tempting]");
  std::vector<Word> pageable(kCount);
  fill(pageable.data(), kCount);
  Word* host = run.fixed() ? pinned_words(kCount) : pageable.data();
  Word *device = device_words(kCount), *totals = device_words(kCount);
  cudaStream_t stream = new_stream();
  CHECK(cudaMemsetAsync(totals, 0, kBytes, stream));

  Word batches = 0;
  while (run.next_step()) {
    for (int batch = 0; batch < kBatches; ++batch) {
      std::fill_n(host, kHeader, batches++);
      CHECK(cudaMemcpyAsync(device, host, kBytes, cudaMemcpyHostToDevice, stream));  // SLOW: pageable
      if (run.fixed() && !run.has("tempting")) CHECK(cudaStreamSynchronize(stream));
      accumulate<<<blocks_for(kCount), kThreads, 0, stream>>>(totals, device);
    }
    CHECK(cudaStreamSynchronize(stream));
  }

  return run.finish(spot_check_device(totals, kCount, [&](int i) {
    Word total = 0;
    for (Word batch = 0; batch < batches; ++batch) total += mix(i < kHeader ? batch : i, kRounds);
    return total;
  }));
}
