// Lets clang-tidy parse CUDA sources. Clang's own CUDA headers work only with toolkits older than the compiler.
#pragma once
#pragma clang system_header

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))

#include <stdlib.h>  // Before <new>, whose CUDA wrapper calls malloc.

#include <__clang_cuda_builtin_vars.h>
#include <cuda_runtime.h>

// What Clang turns <<<...>>> into, with and without a toolkit that it recognises.
extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void* stream = nullptr);
extern "C" unsigned cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, void* stream = nullptr);

// nvcc's built-in functions, as far as the sources use them.
__device__ long long clock64();
__device__ int __syncthreads_count(int predicate);
__host__ __device__ int min(int a, int b);
__host__ __device__ int max(int a, int b);
__device__ unsigned atomicAdd(unsigned* address, unsigned value);
__device__ unsigned atomicMax(unsigned* address, unsigned value);
