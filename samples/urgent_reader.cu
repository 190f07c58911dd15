// A trap. A light kernel on the default stream reads what a heavy one has written, and holds up the next heavy one.
// The default stream cannot have a priority, and a stream that has one waits for nothing by itself.
//
//     urgent_reader slow              an event would have to go with the new stream
//     urgent_reader slow tempting     without one, the light kernel reads too early
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kCount = 64 * kWordsPerMiB, kFew = kFewBlocks * kThreads;
constexpr int kRounds = 1'500, kReaderRounds = 130'000;

/// Of the last words, which are written last.
__global__ void summarize(Word* summary, const Word* field, int count, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  summary[i] = mix(field[count - kFew + i], rounds);
}

int main(int argc, char** argv) {
  Run run(argc, argv, "[tempting]");
  cudaStream_t heavy = new_stream(cudaStreamDefault), light = nullptr;
  if (run.has("tempting")) CHECK(cudaStreamCreateWithPriority(&light, cudaStreamNonBlocking, -1));
  Word* field = device_words(kCount);
  Word* other = device_words(kCount);
  Word* summary = device_words(kFew);

  while (run.next_step()) {
    generate<<<blocks_for(kCount), kThreads, 0, heavy>>>(field, kCount, kRounds, run.step());
    summarize<<<kFewBlocks, kThreads, 0, light>>>(summary, field, kCount, kReaderRounds);
    generate<<<blocks_for(kCount), kThreads, 0, heavy>>>(other, kCount, kRounds, run.step());
    CHECK(cudaDeviceSynchronize());
  }
  const auto expected = [&](int i) { return mix(kCount - kFew + i + run.step(), kRounds + kReaderRounds); };
  return run.finish(spot_check_device(summary, kFew, expected));
}
