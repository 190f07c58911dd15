// Two models share no data and each leaves most of the GPU free, yet one waits for the other's event. The fix is to
// drop the wait.
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kCount = kWordsPerMiB;

struct Model {
  int rounds;
  cudaStream_t stream = new_stream();
  Word* result = device_words(kCount);

  void issue(int step) const {
    generate<<<kFewBlocks, kThreads, 0, stream>>>(result, kCount, rounds, step);
    transform<<<kFewBlocks, kThreads, 0, stream>>>(result, result, kCount, rounds, 0);
  }

  bool is_correct(int step) const {
    return spot_check_device(result, kCount, [&](int i) { return mix(i + step, 2 * rounds); });
  }
};

int main(int argc, char** argv) {
  Run run(argc, argv);
  const Model audio{400};
  const Model video{600};
  cudaEvent_t audio_done = new_event();

  while (run.next_step()) {
    audio.issue(run.step());
    CHECK(cudaEventRecord(audio_done, audio.stream));
    if (!run.fixed()) CHECK(cudaStreamWaitEvent(video.stream, audio_done));  // SLOW: nothing needs it
    video.issue(run.step());
    CHECK(cudaDeviceSynchronize());
  }
  return run.finish(audio.is_correct(run.step()) && video.is_correct(run.step()));
}
