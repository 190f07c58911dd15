// graphs SHAPE: in each round, runs a number of steps that each end in a sync.
//   wide      replays a graph of 32 branches of 8 small kernels
//   chain     replays a graph of 20,000 empty kernels
//   launches  launches those 20,000 one by one
// measure.py asks for rounds through $REQUESTS, and reads their seconds from $REPLIES.

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void empty() {}
__global__ void scale(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 1.01F; }

namespace {

constexpr int kBranches = 32, kDepth = 8, kBlocks = 4, kThreads = 128, kChain = 20'000;

void launch_chain(cudaStream_t stream) {
  for (int kernel = 0; kernel < kChain; ++kernel) empty<<<1, 1, 0, stream>>>();
}

void launch_branches(cudaStream_t stream, float* values) {
  cudaEvent_t fork = nullptr, join = nullptr;
  for (cudaEvent_t* event : {&fork, &join}) cudaEventCreateWithFlags(event, cudaEventDisableTiming);
  empty<<<1, 1, 0, stream>>>();
  cudaEventRecord(fork, stream);
  for (int branch = 0; branch < kBranches; ++branch) {
    cudaStream_t side = nullptr;
    cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
    cudaStreamWaitEvent(side, fork);
    for (int level = 0; level < kDepth; ++level)
      scale<<<kBlocks, kThreads, 0, side>>>(values + branch * kBlocks * kThreads);
    cudaEventRecord(join, side);
    cudaStreamWaitEvent(stream, join);
  }
  empty<<<1, 1, 0, stream>>>();
}

cudaGraphExec_t capture(const std::string& shape, cudaStream_t stream) {
  float* values = nullptr;
  cudaMalloc(&values, sizeof(float) * kBranches * kBlocks * kThreads);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  shape == "wide" ? launch_branches(stream, values) : launch_chain(stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, stream);  // The first launch uploads it.
  cudaStreamSynchronize(stream);
  return executable;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::string shape = argv[1];
  std::FILE* requests = std::fopen(std::getenv("REQUESTS"), "r");
  std::FILE* replies = std::fopen(std::getenv("REPLIES"), "w");
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaGraphExec_t graph = shape == "launches" ? nullptr : capture(shape, stream);
  const int steps = shape == "wide" ? 50 : shape == "chain" ? 3 : 1;
  while (std::fgetc(requests) == '\n') {
    nvtxRangePushA("round");
    const auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < steps; ++step) {
      graph != nullptr ? void(cudaGraphLaunch(graph, stream)) : launch_chain(stream);
      if (cudaStreamSynchronize(stream) != cudaSuccess) std::abort();
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    nvtxRangePop();
    std::fprintf(replies, "%.9f\n", elapsed.count());
    std::fflush(replies);
  }
}
