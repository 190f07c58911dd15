#include "tests/analysis/random_programs.hpp"

#include <random>

namespace whywait::testing {
namespace {

void random_step(SimulatedGpu& gpu, std::mt19937 random) {
  for (unsigned action = 0, count = 2 + random() % 20; action < count; ++action) {
    const auto line = static_cast<int>(1 + action);
    const StreamId stream(random() % 4), other(random() % 4);
    const std::uint64_t bytes = std::uint64_t{64} << (random() % 18);
    const auto length = static_cast<Time>(1 + random() % 1000) * kUs;
    const unsigned choice = action == 0 ? 0 : random() % 12;
    const bool often = random() % 3 != 0;
    if (choice < 4)
      gpu.kernel(line, stream, choice == 3 && !often ? "ncclSend" : "kernel" + std::to_string(choice), length,
                 often ? 0 : 10);
    if (choice == 4 || choice == 5) gpu.upload(line, stream, bytes, often);
    if (choice == 6) gpu.download(line, stream, bytes, often);
    if (choice == 7) gpu.wait(line, stream, gpu.record(line, other));
    if (choice == 8) often ? gpu.sync(line, stream) : gpu.poll(line, stream);
    if (choice == 9) gpu.free(line);
    if (choice == 10) gpu.host(length);
    if (choice == 11) gpu.switch_thread(ThreadId(other.row() % 2));
  }
  gpu.switch_thread(ThreadId(0));
}

void random_chunk(SimulatedGpu& gpu, StreamId own, StreamId neighbour, std::mt19937 random) {
  for (unsigned action = 0, count = 2 + random() % 5; action < count; ++action) {
    const auto line = static_cast<int>(1 + action);
    const StreamId stream = random() % 6 == 0 ? SimulatedGpu::kDefaultStream : own;
    const std::uint64_t bytes = random() % 4 == 0 ? 1024 : kMiB << (random() % 5);
    const auto length = static_cast<Time>(5 + random() % 1000) * kUs;
    const bool often = random() % 3 != 0;
    switch (action == 1 ? 0 : random() % 10) {
      case 0:
      case 1: gpu.kernel(line, stream, "kernel" + std::to_string(line), length, often ? 0 : 10); break;
      case 2:
      case 3: gpu.upload(line, stream, bytes, often); break;
      case 4:
      case 5: gpu.download(line, stream, bytes, often); break;
      case 6: gpu.wait(line, stream, gpu.record(line, neighbour)); break;
      case 7: often ? gpu.sync(line, stream) : gpu.poll(line, stream); break;
      case 8: gpu.free(line); break;
      default: gpu.host(length / 4);
    }
  }
}

}  // namespace

SimulatedGpu random_program(std::uint32_t seed) {
  std::mt19937 random(seed);
  SimulatedGpu gpu(1 + static_cast<int>(seed % 2), seed % 3 == 0 ? 1 : 8);
  gpu.stream(model::StreamKind::Blocking);
  gpu.stream(model::StreamKind::NonBlocking, seed % 5 == 0 ? -1 : 0);
  gpu.stream();
  gpu.steps(1 + static_cast<int>(seed % 7), [&](int) { random_step(gpu, random); });
  return gpu;
}

SimulatedGpu random_pipeline(std::uint32_t seed) {
  std::mt19937 random(seed);
  SimulatedGpu gpu(2, random() % 3 == 0 ? 1 : 8);
  std::vector<StreamId> streams(1 + random() % 3);
  const auto kind = random() % 2 == 0 ? model::StreamKind::Blocking : model::StreamKind::NonBlocking;
  for (StreamId& stream : streams) stream = gpu.stream(kind);
  gpu.steps(3, [&](int) {
    for (std::size_t chunk = 0; chunk < 3; ++chunk)
      random_chunk(gpu, streams[chunk % streams.size()], streams[(chunk + 1) % streams.size()], random);
  });
  return gpu;
}

}  // namespace whywait::testing
