// Seeded properties of the timing gate, on simulated programs.
#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "analyzer/job/check.hpp"
#include "analyzer/model/text.hpp"
#include "tests/analysis/simulated_gpu.hpp"

namespace whywait::testing {
namespace {

constexpr unsigned kSeeds = 600;
constexpr double kAdded = 0.3;

/// Where a step's added time goes, and which steps have it.
enum class Place : std::uint8_t { OwnKernel, NewKernel, NewCopy, HostInStep, BetweenSteps, kCount };
enum class Spread : std::uint8_t { Even, FirstThird, LastThird, AnyThird, Growing, Periodic, Erratic, Once, kCount };

int pick(std::mt19937& random, int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); }

struct Program {
  explicit Program(std::mt19937& random)
      : steps(pick(random, 30, 90)),
        kernels(pick(random, 1, 5)),
        kernel_ns(pick(random, 100, 2000) * kUs),
        host_ns(pick(random, 0, 1) * pick(random, 0, 3000) * kUs),
        uploads(pick(random, 0, 1) == 1),
        marked(pick(random, 0, 2) > 0),
        by_range(marked && pick(random, 0, 1) == 1) {}

  int steps, kernels;
  Time kernel_ns, host_ns;
  bool uploads, marked, by_range;
};

struct Slowdown {
  Place place = Place::OwnKernel;
  std::vector<Time> added;  // To each step.
};

Slowdown spread_over(const Program& program, Place place, Spread spread, double total, std::mt19937& random) {
  std::vector<double> weights(program.steps);
  const int third = program.steps / 3, period = pick(random, 4, 14), once = pick(random, 2, program.steps - 2);
  for (int step = 0; step < program.steps; ++step) {
    const std::array<double, static_cast<int>(Spread::kCount)> choices{
        1,          1.0 * (step < third),       1.0 * (step >= program.steps - third), 1.0 * (pick(random, 0, 2) == 0),
        1.0 * step, 1.0 * (step % period == 2), std::pow(pick(random, 0, 100), 4),     1.0 * (step == once)};
    weights[step] = choices[static_cast<int>(spread)];
  }
  // Time before the first launch is in no trace's window.
  if (place == Place::BetweenSteps) weights.front() = 0;
  const double all = std::accumulate(weights.begin(), weights.end(), 0.0);
  Slowdown slowdown{place};
  for (const double weight : weights) slowdown.added.push_back(std::llround(total * weight / all));
  return slowdown;
}

job::Job as_job(SimulatedGpu& gpu, const std::string& range = "") {
  const model::Process process = gpu.finish();
  job::Job job{.members = {job::make_member(process, analysis::analyze(process, {{range}}))}};
  summarize(job);
  return job;
}

job::Job run(const Program& program, std::mt19937& random, const Slowdown& slowdown = {}) {
  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
  const auto varied = [&](Time length) { return length + length * pick(random, -10, 10) / 1000; };
  for (int step = 0; step < program.steps; ++step) {
    const auto added = [&](Place place) {
      return slowdown.added.empty() || place != slowdown.place ? 0 : slowdown.added[step];
    };
    gpu.host(kUs + added(Place::BetweenSteps));
    const Time start = gpu.now();
    if (program.uploads) gpu.upload(1, stream, 2 * kMiB);
    for (int kernel = 0; kernel < program.kernels; ++kernel)
      gpu.kernel(2, stream, format("stage{}", kernel),
                 varied(program.kernel_ns) + (kernel == 0 ? added(Place::OwnKernel) : 0), 4);
    if (added(Place::NewKernel) > 0) gpu.kernel(3, stream, "extra", added(Place::NewKernel), 4);
    if (added(Place::NewCopy) > 0)
      gpu.download(4, stream, std::llround(SimulatedGpu::kPinnedRate * added(Place::NewCopy)));
    gpu.sync(5, stream);
    gpu.host(varied(program.host_ns) + added(Place::HostInStep));
    if (program.marked) gpu.range("step", start);
  }
  return as_job(gpu, program.by_range ? "step" : "");
}

job::Ruling judge(const job::Job& baseline, const job::Job& now) {
  return job::check(now, {.baseline = job::time_job(baseline)}).at(0);
}

TEST(Gate, AnyWayOfAdding30PercentFails) {
  constexpr auto kPlaces = static_cast<unsigned>(Place::kCount), kSpreads = static_cast<unsigned>(Spread::kCount);
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(format("seed {}, place {}, spread {}", seed, seed % kPlaces, seed / kPlaces % kSpreads));
    std::mt19937 random(seed);
    const Program program(random);
    const job::Job baseline = run(program, random);
    const Slowdown slowdown =
        spread_over(program, static_cast<Place>(seed % kPlaces), static_cast<Spread>(seed / kPlaces % kSpreads),
                    kAdded * static_cast<double>(baseline.members[0].result.window_ns), random);
    const job::Ruling ruling = judge(baseline, run(program, random, slowdown));
    EXPECT_FALSE(ruling.kept) << ruling.text;
  }
}

TEST(Gate, HostWorkThatGrowsInsideOnePassFails) {
  constexpr StreamId kStream = SimulatedGpu::kDefaultStream;
  for (const Time first_kernel : {100 * kUs, 3 * kMs, 200 * kMs}) {
    for (const bool reads_back : {false, true}) {
      const auto pass = [&](Time host_ns) {
        SimulatedGpu gpu;
        gpu.upload(1, kStream, 64 * kMiB);
        gpu.kernel(2, kStream, "build", first_kernel, 4);
        if (reads_back) gpu.download(3, kStream, kMiB);
        gpu.device_sync(4);
        gpu.host(host_ns);
        gpu.kernel(5, kStream, "solve", 9 * kMs, 4);
        gpu.download(6, kStream, 64 * kMiB);
        return as_job(gpu);
      };
      SCOPED_TRACE(format("{} ns, {}", first_kernel, reads_back));
      EXPECT_FALSE(judge(pass(500 * kUs), pass(80 * kMs)).kept);
      EXPECT_TRUE(judge(pass(80 * kMs), pass(80 * kMs)).kept);
    }
  }
}

TEST(Gate, ASlowerOrNewLoopBesideTheJudgedOneFails) {
  const auto loops = [](Time first_ns, Time second_ns) {
    SimulatedGpu gpu;
    for (const auto& [name, length] : {std::pair("first", first_ns), {"second", second_ns}}) {
      for (int step = 0; step < 50 && length > 0; ++step) {
        gpu.kernel(1, SimulatedGpu::kDefaultStream, name, length, 4);
        gpu.device_sync(length == first_ns ? 2 : 3);
      }
    }
    return as_job(gpu);
  };
  EXPECT_FALSE(judge(loops(kMs, 2 * kMs), loops(1900 * kUs, 2 * kMs)).kept);
  EXPECT_FALSE(judge(loops(2 * kMs, 0), loops(2 * kMs, 600 * kUs)).kept);
  EXPECT_TRUE(judge(loops(kMs, 2 * kMs), loops(1020 * kUs, 2 * kMs)).kept);
}

TEST(Gate, AnUnchangedProgramPassesWithMoreOrFewerSteps) {
  for (unsigned seed = 0; seed < kSeeds / 4; ++seed) {
    std::mt19937 random(seed);
    Program program(random);
    const job::Job baseline = run(program, random);
    program.steps = pick(random, 30, 90);
    const job::Ruling ruling = judge(baseline, run(program, random));
    EXPECT_TRUE(ruling.kept) << "seed " << seed << ": " << ruling.text;
  }
}

}  // namespace
}  // namespace whywait::testing
