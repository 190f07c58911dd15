#include "probe/abilities.hpp"

#include <cmath>

#include "probe/statistics.hpp"

namespace whywait::probe {
namespace {

using Work = Step::Work;

constexpr std::size_t kTinyCopy = 64;
constexpr std::size_t kPageableCopy = kLargestCopy / 4;
/// Long beside the time it takes to issue an experiment, so that a wait for it is unmistakable.
constexpr double kLongKernelNs = 1e6;

Step copy_step(Work direction, int stream, std::size_t bytes, bool pinned = true) {
  return {.work = direction, .stream = stream, .bytes = bytes, .pinned = pinned};
}

Step kernel_step(int stream, double block_ns, int waves = 0) {
  return {.stream = stream, .block_ns = block_ns, .waves = waves};
}

double typical_time(Gpu& gpu, const std::vector<Step>& steps, int awaited, int times = 5) {
  return median_of(times, [&] { return gpu.time(steps, awaited); });
}

/// For yes-or-no questions. Noise only ever adds time, so one quick run proves that nothing had to wait.
double best_time(Gpu& gpu, const std::vector<Step>& steps, int awaited) {
  return repeat(3, [&] { return gpu.time(steps, awaited); }).front();
}

double per_second(std::size_t bytes, double ns) { return static_cast<double>(bytes) / ns * 1e9; }

double rate_alone(Gpu& gpu, Work direction, std::size_t bytes, bool pinned) {
  return per_second(bytes, typical_time(gpu, {copy_step(direction, 0, bytes, pinned)}, 0));
}

/// The opposing copy is twice as long, so that it lasts throughout.
double rate_opposed(Gpu& gpu, Work direction, Work opposite) {
  constexpr std::size_t kBytes = kLargestCopy / 2;
  return per_second(kBytes,
                    typical_time(gpu, {copy_step(direction, 0, kBytes), copy_step(opposite, 1, 2 * kBytes)}, 0));
}

void measure_link(Gpu& gpu, Abilities& found) {
  found.pinned_h2d = rate_alone(gpu, Work::Upload, kLargestCopy, true);
  found.pinned_d2h = rate_alone(gpu, Work::Download, kLargestCopy, true);
  found.pageable_h2d = rate_alone(gpu, Work::Upload, kPageableCopy, false);
  found.pageable_d2h = rate_alone(gpu, Work::Download, kPageableCopy, false);

  // Whether a small download ends during a large upload. The time of two large copies would not tell a shared engine
  // from a link that others are using too.
  const Step up = copy_step(Work::Upload, 0, kLargestCopy);
  const double upload_ns = best_time(gpu, {up}, 0);
  found.directions_overlap = best_time(gpu, {up, copy_step(Work::Download, 1, kLargestCopy / 64)}, 1) < upload_ns / 2;
  if (found.directions_overlap) {
    found.two_way_h2d = rate_opposed(gpu, Work::Upload, Work::Download);
    found.two_way_d2h = rate_opposed(gpu, Work::Download, Work::Upload);
  } else {
    found.two_way_h2d = found.two_way_d2h = 1 / (1 / found.pinned_h2d + 1 / found.pinned_d2h);
  }
}

void measure_latency(Gpu& gpu, Abilities& found) {
  const auto upload_time = [&](std::size_t bytes) {
    return typical_time(gpu, {copy_step(Work::Upload, 0, bytes)}, 0, 21);
  };
  found.copy_latency_ns = std::llround(upload_time(kTinyCopy));
  std::size_t bytes = 4096;
  while (bytes < kLargestCopy && per_second(bytes, upload_time(bytes)) < found.pinned_h2d / 2) bytes *= 2;
  found.worth_overlapping_bytes = bytes;
}

/// Whether a ready download waits behind an earlier one whose kernel is still running.
bool copies_keep_issue_order(Gpu& gpu) {
  const std::vector steps{kernel_step(0, kLongKernelNs), copy_step(Work::Download, 0, kLargestCopy / 256),
                          copy_step(Work::Download, 1, kLargestCopy / 256)};
  return best_time(gpu, steps, 1) > kLongKernelNs / 2;
}

/// Each stream runs two kernels, issued depth-first. A stream that shares a queue cannot start its first until the
/// other stream has started its second, which makes three kernels' time out of two.
int count_independent_streams(Gpu& gpu) {
  std::vector<Step> steps;
  for (int stream = 0; stream < kStreams; ++stream) {
    steps.insert(steps.end(), 2, kernel_step(stream, kLongKernelNs));
    if (stream > 0 && best_time(gpu, steps, kAllStreams) > 2.75 * kLongKernelNs) return stream;
  }
  return kStreams;
}

/// Whether priority gets a small kernel past one of many waves.
bool priority_jumps_the_queue(Gpu& gpu) {
  constexpr int kWaves = 40;
  const auto wait_on = [&](int stream) {
    return best_time(gpu, {kernel_step(0, 2 * kLongKernelNs / kWaves, kWaves), kernel_step(stream, 0)}, stream);
  };
  return wait_on(kUrgentStream) < wait_on(1) / 2;
}

}  // namespace

Abilities measure_abilities(Gpu& gpu) {
  Abilities found;
  measure_link(gpu, found);
  measure_latency(gpu, found);
  found.copies_in_issue_order = copies_keep_issue_order(gpu);
  found.independent_streams = count_independent_streams(gpu);
  found.priority_helps = priority_jumps_the_queue(gpu);
  return found;
}

}  // namespace whywait::probe
