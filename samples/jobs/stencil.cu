// Ranks on a ring exchange their edges through MPI, and then update all their cells with one kernel.
//
//     mpirun -n 2 stencil slow|fixed [straggler] [requests|polled|persistent]
//
// The fix is to update the interior during the exchange. With `straggler`, rank 1 sleeps in each step instead, and the
// fix is not to. The other options exchange with MPI_Waitall, a loop on MPI_Testall, or persistent requests.
#include <mpi.h>
#include <unistd.h>

#include "samples/common/runtime.cuh"

using namespace sample;

// Rows 1 to kRows are this rank's. Rows 0 and kRows + 1 are its neighbours' edges.
constexpr int kRows = 256;
constexpr int kColumns = 262144;
constexpr int kRounds = 40;
constexpr size_t kRowBytes = kColumns * sizeof(Word);

__host__ __device__ Word update(Word above, Word cell, Word below) {
  return mix(above + 2 * cell + 3 * below, kRounds);
}

__global__ void update_rows(Word* next, const Word* grid, int first_row) {
  const int i = first_row * kColumns + blockIdx.x * blockDim.x + threadIdx.x;
  next[i] = update(grid[i - kColumns], grid[i], grid[i + kColumns]);
}

class Exchange {
 public:
  explicit Exchange(const Run& run) : run_(run) {
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    neighbours_[0] = (rank + ranks - 1) % ranks;
    neighbours_[1] = (rank + 1) % ranks;
    for (int side = 0; side < 2 && run.has("persistent"); ++side) {
      MPI_Recv_init(in(side), kColumns, MPI_UINT32_T, neighbours_[1 - side], side, MPI_COMM_WORLD, &requests_[side]);
      MPI_Send_init(out(side), kColumns, MPI_UINT32_T, neighbours_[side], side, MPI_COMM_WORLD, &requests_[2 + side]);
    }
  }

  Word* out(int side) const { return buffers_ + side * kColumns; }
  Word* in(int side) const { return buffers_ + (2 + side) * kColumns; }

  void swap_edges() {
    if (run_.has("persistent")) {
      MPI_Startall(4, requests_);
    } else if (run_.has("requests") || run_.has("polled")) {
      for (int side = 0; side < 2; ++side) {
        MPI_Irecv(in(side), kColumns, MPI_UINT32_T, neighbours_[1 - side], side, MPI_COMM_WORLD, &requests_[side]);
        MPI_Isend(out(side), kColumns, MPI_UINT32_T, neighbours_[side], side, MPI_COMM_WORLD, &requests_[2 + side]);
      }
    } else {
      for (int side = 0; side < 2; ++side) {
        MPI_Sendrecv(out(side), kColumns, MPI_UINT32_T, neighbours_[side], side, in(side), kColumns, MPI_UINT32_T,
                     neighbours_[1 - side], side, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }
      return;
    }
    if (run_.has("polled")) {
      for (int done = 0; done == 0;) MPI_Testall(4, requests_, &done, MPI_STATUSES_IGNORE);
    } else {
      MPI_Waitall(4, requests_, MPI_STATUSES_IGNORE);
    }
  }

  int rank = 0;

 private:
  const Run& run_;
  Word* buffers_ = pinned_words(4 * kColumns);
  int neighbours_[2];
  MPI_Request requests_[4];
};

/// Columns are independent and all ranks start alike, so the host can follow one column on a ring.
bool first_column_is_correct(const Word* grid, int steps) {
  std::vector<Word> column(kRows), computed(kRows);
  for (int row = 0; row < kRows; ++row) column[row] = mix((row + 1) * kColumns, 1);
  for (int step = 0; step < steps; ++step) {
    const std::vector<Word> old = column;
    for (int row = 0; row < kRows; ++row)
      column[row] = update(old[(row + kRows - 1) % kRows], old[row], old[(row + 1) % kRows]);
  }
  CHECK(
      cudaMemcpy2D(computed.data(), sizeof(Word), grid + kColumns, kRowBytes, sizeof(Word), kRows, cudaMemcpyDefault));
  return computed == column;
}

int main(int argc, char** argv) {
  Run run(argc, argv, "[straggler] [requests] [polled] [persistent]");
  MPI_Init(&argc, &argv);
  cudaStream_t stream = new_stream();
  cudaStream_t inner = new_stream();
  cudaEvent_t updated = new_event();
  Exchange exchange(run);
  Word* grid = device_words((kRows + 2) * kColumns);
  Word* next = device_words((kRows + 2) * kColumns);
  generate<<<blocks_for(kColumns), kThreads, 0, stream>>>(grid, (kRows + 2) * kColumns, 1, 0);
  const bool overlaps = run.fixed() && !run.has("straggler");

  while (run.next_step()) {
    CHECK(cudaMemcpyAsync(exchange.out(0), grid + kColumns, kRowBytes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaMemcpyAsync(exchange.out(1), grid + kRows * kColumns, kRowBytes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    if (run.has("straggler") && !run.fixed() && exchange.rank == 1) usleep(20000);  // SLOW: sleeps
    if (overlaps) update_rows<<<blocks_for((kRows - 2) * kColumns), kThreads, 0, inner>>>(next, grid, 2);
    exchange.swap_edges();
    CHECK(cudaMemcpyAsync(grid + (kRows + 1) * kColumns, exchange.in(0), kRowBytes, cudaMemcpyHostToDevice, stream));
    CHECK(cudaMemcpyAsync(grid, exchange.in(1), kRowBytes, cudaMemcpyHostToDevice, stream));
    if (overlaps) {
      for (const int row : {1, kRows}) update_rows<<<blocks_for(kColumns), kThreads, 0, stream>>>(next, grid, row);
      CHECK(cudaEventRecord(updated, inner));
      CHECK(cudaStreamWaitEvent(stream, updated));
    } else {
      update_rows<<<blocks_for(kRows * kColumns), kThreads, 0, stream>>>(next, grid, 1);  // SLOW: after the exchange
    }
    Word* const old = grid;
    grid = next;
    next = old;
  }
  CHECK(cudaStreamSynchronize(stream));
  const bool correct = first_column_is_correct(grid, run.steps());
  MPI_Finalize();
  return run.finish(correct);
}
