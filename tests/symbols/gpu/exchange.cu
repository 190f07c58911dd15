#include <mpi.h>

// clang-format off
__global__ void scale(float* x) { x[threadIdx.x] *= 2; }

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  float* x = nullptr;
  float sent = 0;
  float received = 0;
  cudaMalloc(&x, 128);
  for (int step = 0; step < 20; ++step) {
    scale<<<1, 32>>>(x);  // expect launch 20
    cudaMemcpy(&sent, x, sizeof sent, cudaMemcpyDeviceToHost);  // expect cudaMemcpy 20
    MPI_Sendrecv(&sent, 1, MPI_FLOAT, 1 - rank, 0, &received, 1, MPI_FLOAT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // expect MPI_Sendrecv 20
  }
  return MPI_Finalize();
}
