// What the runtime API samples share.
#pragma once

#include "samples/common/mix.hpp"
#include "samples/common/run.hpp"

#define CHECK(call) sample::check(call, __FILE__, __LINE__)

namespace sample {

inline void check(cudaError_t status, const char* file, int line) {
  if (status == cudaSuccess) return;
  const bool no_gpu = status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver;
  fail(cudaGetErrorString(status), file, line, no_gpu);
}

constexpr int kThreads = 256;
/// A grid this small leaves room for several other kernels beside it.
constexpr int kFewBlocks = 8;
/// One thread per word: many waves of blocks, which fill the GPU.
constexpr int blocks_for(int count) { return (count + kThreads - 1) / kThreads; }

inline Word* device_words(int count) {
  Word* words = nullptr;
  CHECK(cudaMalloc(&words, count * sizeof(Word)));
  return words;
}

inline Word* pinned_words(int count) {
  Word* words = nullptr;
  CHECK(cudaMallocHost(&words, count * sizeof(Word)));
  fill(words, count);
  return words;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return event;
}

/// `spot_check` for device memory, once the work on it has been waited for.
template <typename Expected>
bool spot_check_device(const Word* words, int count, Expected expected) {
  CHECK(cudaGetLastError());
  Word ends[2];
  CHECK(cudaMemcpy(&ends[0], words, sizeof(Word), cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpy(&ends[1], words + count - 1, sizeof(Word), cudaMemcpyDeviceToHost));
  return ends[0] == expected(0) && ends[1] == expected(count - 1);
}

}  // namespace sample

/// out[i] = mix(i + seed)
__global__ void generate(sample::Word* out, int count, int rounds, sample::Word seed) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    out[i] = sample::mix(i + seed, rounds);
  }
}

/// out[i] = mix(in[i] + seed); the two may be one array.
__global__ void transform(sample::Word* out, const sample::Word* in, int count, int rounds, sample::Word seed) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    out[i] = sample::mix(in[i] + seed, rounds);
  }
}
