// Jacobi sweeps of a heated plate, with a residual check. The stencil works on shared-memory tiles, and is bound by
// memory on the large grid.
//
//     heat slow|fixed              a residual that is only logged is read with a blocking copy in mid-step
//     heat slow|fixed small        a small grid is bound by launches; the fix is a graph
//     heat slow|fixed snapshots    a snapshot is downloaded on the solver's stream; the fix is a stream for it
//     heat slow|fixed converge     a control: the check that ends each step is needed, and pinning it gains nothing
#include <utility>

#include "samples/common/runtime.cuh"

using namespace sample;

constexpr int kTileWidth = 32;
constexpr int kTileHeight = 16;
constexpr int kLargeWidth = 8192;
constexpr int kLargeHeight = 4096;

/// A slope is its own average, so after any number of sweeps a cell holds this plus all the heat added.
__host__ __device__ Word slope(int cell, int width) { return cell % width + 2 * (cell / width); }

__global__ void initialize(Word* cells, int width) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  cells[cell] = slope(cell, width);
}

__global__ void relax(Word* next, const Word* cells, int width, int height, Word heat) {
  __shared__ Word tile[kTileHeight + 2][kTileWidth + 2];
  const int x = blockIdx.x * kTileWidth + threadIdx.x, y = blockIdx.y * kTileHeight + threadIdx.y;
  const int column = threadIdx.x + 1, row = threadIdx.y + 1, cell = y * width + x;
  tile[row][column] = cells[cell];
  if (column == 1 && x > 0) tile[row][0] = cells[cell - 1];
  if (column == kTileWidth && x < width - 1) tile[row][column + 1] = cells[cell + 1];
  if (row == 1 && y > 0) tile[0][column] = cells[cell - width];
  if (row == kTileHeight && y < height - 1) tile[row + 1][column] = cells[cell + width];
  __syncthreads();
  const bool edge = x == 0 || y == 0 || x == width - 1 || y == height - 1;
  next[cell] =
      heat +
      (edge ? tile[row][column]
            : (tile[row][column - 1] + tile[row][column + 1] + tile[row - 1][column] + tile[row + 1][column]) / 4);
}

__global__ void largest_change(Word* residual, const Word* cells, const Word* previous, int count) {
  Word largest = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    largest = max(largest, cells[i] - previous[i]);
  }
  if (largest > *residual) atomicMax(residual, largest);
}

__global__ void every_fourth(Word* snapshot, const Word* cells) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  snapshot[i] = cells[4 * i];
}

struct Plate {
  int width;
  int height;
  cudaStream_t stream;
  int count = width * height;
  Word* cells = device_words(count);
  Word* previous = device_words(count);
  Word* residual = device_words(1);

  Plate(int width, int height, cudaStream_t stream) : width(width), height(height), stream(stream) {
    initialize<<<blocks_for(count), kThreads, 0, stream>>>(cells, width);
  }

  void sweep(int sweeps, Word heat) {
    const dim3 grid(width / kTileWidth, height / kTileHeight), block(kTileWidth, kTileHeight);
    for (int i = 0; i < sweeps; ++i) {
      std::swap(cells, previous);
      relax<<<grid, block, 0, stream>>>(cells, previous, width, height, heat);  // SLOW if small: short
    }
  }

  void measure_residual() {
    CHECK(cudaMemsetAsync(residual, 0, sizeof(Word), stream));
    largest_change<<<std::min(blocks_for(count), 1024), kThreads, 0, stream>>>(residual, cells, previous, count);
  }

  bool has_gained(Word heat) const {
    const int half = count / 2 + width / 2;
    return spot_check_device(cells, half, [&](int i) { return slope(i, width) + heat; });
  }
};

bool solve_and_log(Run& run) {
  constexpr int kSweeps = 6;
  constexpr int kForcingRounds = 450'000;
  Plate plate(kLargeWidth, kLargeHeight, nullptr);
  Word* log = pinned_words(2);
  Word gained = 0;
  bool correct = true;
  while (run.next_step()) {
    plate.sweep(kSweeps, 1);
    plate.measure_residual();
    if (run.fixed()) {
      CHECK(cudaMemcpyAsync(&log[0], plate.residual, sizeof(Word), cudaMemcpyDeviceToHost));
    } else {
      CHECK(cudaMemcpy(&log[0], plate.residual, sizeof(Word), cudaMemcpyDeviceToHost));  // SLOW: only logged
    }
    const Word forcing = 2 + mix(run.step(), kForcingRounds) % 5;
    plate.sweep(kSweeps, forcing);
    plate.measure_residual();
    CHECK(cudaMemcpy(&log[1], plate.residual, sizeof(Word), cudaMemcpyDeviceToHost));
    correct = correct && log[0] == 1 && log[1] == forcing;
    gained += kSweeps * (1 + forcing);
  }
  return correct && plate.has_gained(gained);
}

bool solve_small(Run& run) {
  constexpr int kSweeps = 120;  // Even, so that a graph finds the two grids where it left them.
  Plate plate(256, 256, new_stream());
  Word* residual = pinned_words(1);
  const auto issue = [&] {
    plate.sweep(kSweeps, 1);
    plate.measure_residual();
    CHECK(cudaMemcpyAsync(residual, plate.residual, sizeof(Word), cudaMemcpyDeviceToHost, plate.stream));
  };
  cudaGraphExec_t executable = nullptr;
  if (run.fixed()) {
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamBeginCapture(plate.stream, cudaStreamCaptureModeGlobal));
    issue();
    CHECK(cudaStreamEndCapture(plate.stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
  }
  bool correct = true;
  while (run.next_step()) {
    if (run.fixed()) {
      CHECK(cudaGraphLaunch(executable, plate.stream));
    } else {
      issue();
    }
    CHECK(cudaStreamSynchronize(plate.stream));
    correct = correct && *residual == 1;
  }
  return correct && plate.has_gained(run.steps() * kSweeps);
}

bool solve_with_snapshots(Run& run) {
  constexpr int kSweeps = 7;
  Plate plate(kLargeWidth, kLargeHeight, new_stream());
  const int count = plate.count / 4;
  cudaStream_t output = run.fixed() ? new_stream() : plate.stream;
  cudaEvent_t taken = new_event();
  Word* snapshot = device_words(count);
  Word* saved = pinned_words(count);
  while (run.next_step()) {
    every_fourth<<<blocks_for(count), kThreads, 0, plate.stream>>>(snapshot, plate.cells);
    if (run.fixed()) {
      CHECK(cudaEventRecord(taken, plate.stream));
      CHECK(cudaStreamWaitEvent(output, taken));
    }
    CHECK(cudaMemcpyAsync(saved, snapshot, count * sizeof(Word), cudaMemcpyDeviceToHost, output));  // SLOW: same stream
    plate.sweep(kSweeps, 1);
    CHECK(cudaDeviceSynchronize());
  }
  return plate.has_gained(run.steps() * kSweeps) &&
         spot_check(saved, count, [&](int i) { return slope(4 * i, plate.width) + run.step() * kSweeps; });
}

bool converge(Run& run) {
  constexpr int kSweeps = 16;
  Plate plate(kLargeWidth, kLargeHeight, nullptr);
  Word pageable = 0;
  Word* residual = run.fixed() ? pinned_words(1) : &pageable;
  Word heat = 1, gained = 0;
  while (run.next_step()) {
    plate.sweep(kSweeps, heat);
    gained += kSweeps * heat;
    plate.measure_residual();
    CHECK(cudaMemcpy(residual, plate.residual, sizeof(Word), cudaMemcpyDeviceToHost));
    heat = *residual % 3 + 1;
  }
  return heat == run.steps() % 3 + 1U && plate.has_gained(gained);
}

int main(int argc, char** argv) {
  Run run(argc, argv, "[small] [snapshots] [converge]");
  if (run.has("small")) return run.finish(solve_small(run));
  if (run.has("snapshots")) return run.finish(solve_with_snapshots(run));
  return run.finish(run.has("converge") ? converge(run) : solve_and_log(run));
}
