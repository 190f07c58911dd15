#include <thrust/device_vector.h>
#include <thrust/sort.h>

// clang-format off
__global__ void scale(float* x) { x[threadIdx.x] *= 2; }
template <typename Value> __global__ void shift(Value* x) { x[threadIdx.x] += 1; }

__attribute__((noinline)) void ends_in_launch(float* x) {
  shift<<<1, 32>>>(x);  // expect launch 300
}

__attribute__((noinline)) void ends_in_sync() {
  cudaStreamSynchronize(nullptr);  // expect cudaStreamSynchronize 300
}

int main() {
  thrust::device_vector<float> values(1 << 22);
  float* x = thrust::raw_pointer_cast(values.data());
  float first = 0;
  for (int step = 0; step < 300; ++step) {
    scale<<<1, 32>>>(x);  // expect launch 300
    ends_in_launch(x);
    ends_in_sync();
    thrust::sort(values.begin(), values.end());  // expect cudaFree 300
    scale<<<1, 32>>>(x);  // expect launch 300
    cudaMemcpy(&first, x, sizeof first, cudaMemcpyDeviceToHost);  // expect cudaMemcpy 300
  }
  return cudaDeviceSynchronize();  // expect cudaDeviceSynchronize 1
}
