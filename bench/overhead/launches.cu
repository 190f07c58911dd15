// launches THREADS LAUNCHES: in each round, every thread launches an empty kernel that often on its own stream.
// It is given a buffer at an offset that moves, a fixed one and a count, so that its arguments never stay the same.
// measure.py asks for rounds through $REQUESTS, and reads their seconds from $REPLIES.

#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

__global__ void empty(float*, const float*, long long) {}

namespace {

constexpr int kOffsets = 1 << 20;
float *output, *input;

void launch_on(cudaStream_t stream, int launches) {
  for (int launch = 0; launch < launches; ++launch)
    empty<<<1, 1, 0, stream>>>(output + launch % kOffsets, input, launch);
  if (cudaStreamSynchronize(stream) != cudaSuccess) std::abort();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::FILE* requests = std::fopen(std::getenv("REQUESTS"), "r");
  std::FILE* replies = std::fopen(std::getenv("REPLIES"), "w");
  std::vector<cudaStream_t> streams(std::atoi(argv[1]));
  const int launches = std::atoi(argv[2]);
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (float** buffer : {&output, &input}) cudaMalloc(buffer, kOffsets * sizeof(float));
  while (std::fgetc(requests) == '\n') {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> others;
    for (size_t at = 1; at < streams.size(); ++at) others.emplace_back(launch_on, streams[at], launches);
    launch_on(streams[0], launches);
    for (std::thread& thread : others) thread.join();
    std::fprintf(replies, "%.9f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    std::fflush(replies);
  }
}
