// What the driver API samples share.
#pragma once

#include <cuda.h>

#include "samples/common/mix.hpp"
#include "samples/common/run.hpp"

#define CHECK(call) sample::check(call, __FILE__, __LINE__)

namespace sample {

inline void check(CUresult status, const char* file, int line) {
  if (status == CUDA_SUCCESS) return;
  const char* error = "unknown error";
  cuGetErrorString(status, &error);
  fail(error, file, line, status == CUDA_ERROR_NO_DEVICE || status == CUDA_ERROR_STUB_LIBRARY);
}

constexpr int kThreads = 256;
/// A grid this small leaves room for many other kernels beside it.
constexpr int kFewBlocks = 4;

/// transform(words, count, rounds, seed): words[i] = mix(words[i] + seed, rounds), for at least one round.
constexpr const char* kTransformPtx = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry transform(.param .u64 p_words, .param .u32 p_count, .param .u32 p_rounds, .param .u32 p_seed) {
  .reg .pred done;
  .reg .b32 i, count, rounds, left, seed, stride, block, threads, x, high;
  .reg .b64 words, address;
  ld.param.u64 words, [p_words];
  ld.param.u32 count, [p_count];
  ld.param.u32 rounds, [p_rounds];
  ld.param.u32 seed, [p_seed];
  mov.u32 threads, %ntid.x;
  mov.u32 block, %ctaid.x;
  mov.u32 i, %tid.x;
  mad.lo.u32 i, block, threads, i;
  mov.u32 stride, %nctaid.x;
  mul.lo.u32 stride, stride, threads;
NEXT_WORD:
  setp.ge.u32 done, i, count;
  @done ret;
  mad.wide.u32 address, i, 4, words;
  ld.global.u32 x, [address];
  add.u32 x, x, seed;
  mov.u32 left, rounds;
NEXT_ROUND:
  shr.u32 high, x, 15;
  xor.b32 x, x, high;
  mad.lo.u32 x, x, 0x2c1b3c6d, 1;
  sub.s32 left, left, 1;
  setp.le.s32 done, left, 0;
  @!done bra NEXT_ROUND;
  st.global.u32 [address], x;
  add.u32 i, i, stride;
  bra NEXT_WORD;
}
)";

/// The arguments of `transform`, in the form that cuLaunchKernel takes.
struct Arguments {
  CUdeviceptr words;
  int count;
  int rounds;
  Word seed;
  void* list[4] = {&words, &count, &rounds, &seed};
};

inline CUcontext use_primary_context() {
  CUcontext context = nullptr;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  return context;
}

inline CUfunction load_transform() {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CHECK(cuModuleLoadData(&module, kTransformPtx));
  CHECK(cuModuleGetFunction(&function, module, "transform"));
  return function;
}

inline CUdeviceptr device_words(int count) {
  CUdeviceptr words = 0;
  CHECK(cuMemAlloc(&words, count * sizeof(Word)));
  return words;
}

inline Word* pinned_words(int count) {
  Word* words = nullptr;
  CHECK(cuMemAllocHost(reinterpret_cast<void**>(&words), count * sizeof(Word)));
  fill(words, count);
  return words;
}

inline CUstream new_stream() {
  CUstream stream = nullptr;
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}

}  // namespace sample
