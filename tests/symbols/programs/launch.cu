#include "here.h"

// clang-format off
__global__ void scale(float* x) { x[0] *= 2; }
extern "C" __global__ void plain(float* x) { x[0] = 0; }
template <typename Value, int kAmount> __global__ void shift(Value* x) { x[0] += kAmount; }
template <typename Body> __global__ void apply(Body body) { body(); }
struct Nothing { __device__ void operator()() const {} };
namespace { __global__ void hidden(float* x) { x[0] = 1; } }
namespace kernels { __global__ void step(float* x) { x[0] = 2; } }

__attribute__((noinline)) void step(float* x) {
  HERE("step") kernels::step<<<1, 32>>>(x);
}

__attribute__((noinline)) void scale(float* x, int blocks) {
  HERE("scale") scale<<<blocks, 32>>>(x);
}

__attribute__((noinline)) void ends_in_template(float* x) {
  HERE("ends_in_template") shift<float, 2><<<1, 32>>>(x);
}

int main(int count, char**) {
  float* x = nullptr;
  HERE("main") cudaMalloc(&x, 4);
  HERE("main") scale<<<1, 32>>>(x);
  HERE("main") plain<<<1, 32>>>(x);
  HERE("main") shift<float, 1><<<1, 32>>>(x);
  HERE("main") apply<<<1, 32>>>(Nothing{});
  HERE("main") hidden<<<1, 32>>>(x);
  step(x);
  scale(x, count);
  ends_in_template(x);
  return 0;
}
