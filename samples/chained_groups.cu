// Groups of short kernels on four streams, chained by events, each ending in a download of 64 bytes. All of it is too
// small to overlap: the GPU finishes an operation before the host has issued the next. The fix is to capture a graph.
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kStreams = 4;
constexpr int kLevels = 4;
constexpr int kRefinements = 9;
constexpr int kCount = 16;
constexpr size_t kBytes = kCount * sizeof(Word);
constexpr int kRounds = 20;

__global__ void combine(Word* out, const Word* own, const Word* neighbour) {
  out[threadIdx.x] = own[threadIdx.x] + 3 * neighbour[threadIdx.x];
}

/// Where a group's words lie. Level 0 is the input.
constexpr int offset(int level, int lane) { return (level * kStreams + lane) * kCount; }
constexpr int left_of(int lane) { return (lane + kStreams - 1) % kStreams; }
constexpr int kTotal = offset(kLevels + 1, 0);

struct Network {
  cudaStream_t streams[kStreams];
  cudaEvent_t done[kLevels + 1][kStreams];
  Word* device = device_words(kTotal);
  Word* host = pinned_words(kTotal);

  Network() {
    for (cudaStream_t& stream : streams) stream = new_stream();
    for (auto& level : done) {
      for (cudaEvent_t& event : level) event = new_event();
    }
    CHECK(cudaMemcpy(device, host, kTotal * sizeof(Word), cudaMemcpyHostToDevice));
  }

  void issue_group(int level, int lane) const {
    cudaStream_t stream = streams[lane];
    Word* out = device + offset(level, lane);
    const Word* own = device + offset(level - 1, lane);
    const Word* neighbour = device + offset(level - 1, left_of(lane));
    CHECK(cudaStreamWaitEvent(stream, level == 1 ? done[0][0] : done[level - 1][left_of(lane)]));
    combine<<<1, kCount, 0, stream>>>(out, own, neighbour);  // SLOW: short
    for (int i = 0; i < kRefinements; ++i) {
      transform<<<1, kCount, 0, stream>>>(out, out, kCount, kRounds, 0);  // SLOW: short
    }
    CHECK(cudaEventRecord(done[level][lane], stream));
    CHECK(cudaMemcpyAsync(host + offset(level, lane), out, kBytes, cudaMemcpyDeviceToHost, stream));
  }

  /// Forks from the first stream and joins it again.
  void issue() const {
    CHECK(cudaEventRecord(done[0][0], streams[0]));
    for (int level = 1; level <= kLevels; ++level) {
      for (int lane = 0; lane < kStreams; ++lane) issue_group(level, lane);
    }
    for (int lane = 1; lane < kStreams; ++lane) {
      CHECK(cudaEventRecord(done[0][lane], streams[lane]));
      CHECK(cudaStreamWaitEvent(streams[0], done[0][lane]));
    }
  }
};

Word expected(int level, int lane, int i) {
  if (level == 0) return offset(0, lane) + i;
  return mix(expected(level - 1, lane, i) + 3 * expected(level - 1, left_of(lane), i), kRefinements * kRounds);
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  const Network network;
  cudaStream_t origin = network.streams[0];
  cudaGraphExec_t executable = nullptr;
  if (run.fixed()) {
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    network.issue();
    CHECK(cudaStreamEndCapture(origin, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
  }

  while (run.next_step()) {
    if (run.fixed()) {
      CHECK(cudaGraphLaunch(executable, origin));
    } else {
      network.issue();
    }
    CHECK(cudaStreamSynchronize(origin));
  }

  bool correct = true;
  for (int lane = 0; lane < kStreams; ++lane) {
    const Word* result = network.host + offset(kLevels, lane);
    correct = correct && spot_check(result, kCount, [&](int i) { return expected(kLevels, lane, i); });
  }
  return run.finish(correct);
}
