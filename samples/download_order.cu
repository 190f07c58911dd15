// A download that is ready waits behind an earlier-issued one, from another stream, whose kernel is still running.
// The fix is to issue each download only once its kernel has ended.
//
// By default the two downloads get a hardware queue each and the ready one goes first. One queue brings it out:
//
//     CUDA_DEVICE_MAX_CONNECTIONS=1 download_order slow|fixed
#include "samples/common/runtime.cuh"

using namespace sample;

struct Job {
  int count;
  int rounds;
  cudaStream_t stream = new_stream();
  cudaEvent_t computed = new_event();
  Word* device = device_words(count);
  Word* host = pinned_words(count);
};

void download(const Job& job) {
  const size_t bytes = job.count * sizeof(Word);
  CHECK(cudaMemcpyAsync(job.host, job.device, bytes, cudaMemcpyDeviceToHost, job.stream));  // SLOW: queued
}

bool is_correct(const Job& job, int step) {
  return spot_check(job.host, job.count, [&](int i) { return mix(i + step, job.rounds); });
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  const Job image{64 * kWordsPerMiB, 16};  // Quick to compute, long to download.
  const Job summary{kWordsPerMiB, 1'100};  // The other way round.

  while (run.next_step()) {
    generate<<<blocks_for(image.count), kThreads, 0, image.stream>>>(image.device, image.count, image.rounds,
                                                                     run.step());
    CHECK(cudaEventRecord(image.computed, image.stream));
    generate<<<kFewBlocks, kThreads, 0, summary.stream>>>(summary.device, summary.count, summary.rounds, run.step());
    CHECK(cudaEventRecord(summary.computed, summary.stream));

    if (run.fixed()) {
      CHECK(cudaEventSynchronize(image.computed));
      download(image);
      CHECK(cudaEventSynchronize(summary.computed));
      download(summary);
    } else {
      download(summary);
      download(image);
    }
    CHECK(cudaDeviceSynchronize());
  }
  return run.finish(is_correct(image, run.step()) && is_correct(summary, run.step()));
}
