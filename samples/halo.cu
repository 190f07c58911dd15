// A halo exchange that should hide behind the interior kernel, and does not: the interior has many waves of blocks,
// and at equal priority they all go first. The fix is a higher priority for the exchange's stream.
//
//     halo slow|fixed
//     mpirun -n 2 halo_mpi slow|fixed      exchanges through MPI_Sendrecv
#include <cstring>

#include "samples/common/runtime.cuh"

#ifdef SAMPLE_WITH_MPI
#include <mpi.h>
#endif

using namespace sample;

// Rows 1 to kRows are this rank's. Rows 0 and kRows + 1 are its neighbours' edges.
constexpr int kRows = 512;
constexpr int kColumns = 32768;
constexpr int kCells = (kRows + 2) * kColumns;
constexpr int kRounds = 400;
constexpr size_t kRowBytes = kColumns * sizeof(Word);

__host__ __device__ Word update(Word above, Word cell, Word below) {
  return mix(above + 2 * cell + 3 * below, kRounds);
}

__device__ void update_cell(Word* next, const Word* grid, int i) {
  next[i] = update(grid[i - kColumns], grid[i], grid[i + kColumns]);
}

__global__ void interior(Word* next, const Word* grid) {
  update_cell(next, grid, 2 * kColumns + blockIdx.x * blockDim.x + threadIdx.x);
}

__global__ void edges(Word* next, const Word* grid) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  update_cell(next, grid, kColumns + column);
  update_cell(next, grid, kRows * kColumns + column);
}

// A message holds the first row and then the last.
__global__ void pack(Word* message, const Word* grid) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  message[kColumns + column] = grid[kRows * kColumns + column];
}

__global__ void unpack(Word* grid, const Word* message) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  grid[(kRows + 1) * kColumns + column] = message[column];
  grid[column] = message[kColumns + column];
}

#ifdef SAMPLE_WITH_MPI
void exchange(Word* received, const Word* sent) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int above = (rank + ranks - 1) % ranks;
  const int below = (rank + 1) % ranks;
  MPI_Sendrecv(sent, kColumns, MPI_UINT32_T, above, 0, received, kColumns, MPI_UINT32_T, below, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(sent + kColumns, kColumns, MPI_UINT32_T, below, 1, received + kColumns, kColumns, MPI_UINT32_T, above, 1,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
#else
/// A single rank is its own neighbour. The delay stands in for the network.
void exchange(Word* received, const Word* sent) {
  const std::int64_t arrival = now_ns() + 450'000;
  std::memcpy(received, sent, 2 * kRowBytes);
  while (now_ns() < arrival) continue;
}
#endif

/// Columns are independent and all ranks start alike, so the host can follow one column on a ring.
bool first_column_is_correct(const Word* grid, int steps) {
  std::vector<Word> column(kRows);
  for (int row = 0; row < kRows; ++row) column[row] = mix((row + 1) * kColumns, 1);
  for (int step = 0; step < steps; ++step) {
    const std::vector<Word> old = column;
    for (int row = 0; row < kRows; ++row) {
      column[row] = update(old[(row + kRows - 1) % kRows], old[row], old[(row + 1) % kRows]);
    }
  }
  std::vector<Word> computed(kRows);
  CHECK(
      cudaMemcpy2D(computed.data(), sizeof(Word), grid + kColumns, kRowBytes, sizeof(Word), kRows, cudaMemcpyDefault));
  return computed == column;
}

int main(int argc, char** argv) {
  Run run(argc, argv);
#ifdef SAMPLE_WITH_MPI
  MPI_Init(&argc, &argv);
#endif
  int normal = 0;
  int urgent = 0;
  CHECK(cudaDeviceGetStreamPriorityRange(&normal, &urgent));
  cudaStream_t compute = new_stream();
  cudaStream_t halo = nullptr;
  CHECK(cudaStreamCreateWithPriority(&halo, cudaStreamNonBlocking, run.fixed() ? urgent : normal));
  cudaEvent_t packed = new_event();

  Word* grid = device_words(kCells);
  Word* next = device_words(kCells);
  Word* message = device_words(2 * kColumns);
  Word* sent = pinned_words(2 * kColumns);
  Word* received = pinned_words(2 * kColumns);
  generate<<<blocks_for(kCells), kThreads, 0, compute>>>(grid, kCells, 1, 0);
  CHECK(cudaDeviceSynchronize());

  while (run.next_step()) {
    interior<<<blocks_for((kRows - 2) * kColumns), kThreads, 0, compute>>>(next, grid);

    CHECK(cudaMemcpyAsync(message, grid + kColumns, kRowBytes, cudaMemcpyDeviceToDevice, halo));  // SLOW: no free SM
    pack<<<blocks_for(kColumns), kThreads, 0, halo>>>(message, grid);                             // SLOW: no free SM
    CHECK(cudaMemcpyAsync(sent, message, 2 * kRowBytes, cudaMemcpyDeviceToHost, halo));
    CHECK(cudaEventRecord(packed, halo));
    CHECK(cudaEventSynchronize(packed));
    exchange(received, sent);
    CHECK(cudaMemcpyAsync(message, received, 2 * kRowBytes, cudaMemcpyHostToDevice, halo));
    unpack<<<blocks_for(kColumns), kThreads, 0, halo>>>(grid, message);
    edges<<<blocks_for(kColumns), kThreads, 0, halo>>>(next, grid);

    CHECK(cudaDeviceSynchronize());
    Word* const old = grid;
    grid = next;
    next = old;
  }
  const bool correct = first_column_is_correct(grid, run.steps());
#ifdef SAMPLE_WITH_MPI
  MPI_Finalize();
#endif
  return run.finish(correct);
}
