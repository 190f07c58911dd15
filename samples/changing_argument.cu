// A trap. Short kernels get the step's number by value, so a graph of them would repeat the first step for ever. Each
// step also allocates a pinned buffer for its result.
//
//     changing_argument slow|fixed        the fix is to allocate once
//     changing_argument fixed tempting    a graph freezes the argument
#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kKernels = 300;
constexpr int kCount = 64;
constexpr size_t kBytes = kCount * sizeof(Word);
constexpr int kRounds = 2;

void issue(Word* state, Word step, cudaStream_t stream) {
  for (int i = 0; i < kKernels; ++i) transform<<<1, kCount, 0, stream>>>(state, state, kCount, kRounds, step);
}

cudaGraphExec_t capture(Word* state, cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  issue(state, 0, stream);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  return executable;
}

int main(int argc, char** argv) {
  Run run(argc, argv, "[tempting]");
  cudaStream_t stream = new_stream();
  Word* state = device_words(kCount);
  CHECK(cudaMemsetAsync(state, 0, kBytes, stream));
  cudaGraphExec_t frozen = run.has("tempting") ? capture(state, stream) : nullptr;
  Word* host = nullptr;
  if (run.fixed()) CHECK(cudaMallocHost(&host, kBytes));

  Word last = 0;
  while (run.next_step()) {
    if (!run.fixed()) CHECK(cudaMallocHost(&host, kBytes));  // SLOW: allocation
    if (frozen != nullptr) {
      CHECK(cudaGraphLaunch(frozen, stream));
    } else {
      issue(state, run.step(), stream);
    }
    CHECK(cudaMemcpyAsync(host, state, kBytes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    last = host[kCount - 1];
    if (!run.fixed()) CHECK(cudaFreeHost(host));  // SLOW: allocation
  }

  Word expected = 0;
  for (int launch = 0; launch < kKernels * run.steps(); ++launch) expected = mix(expected + launch / kKernels, kRounds);
  return run.finish(last == expected);
}
