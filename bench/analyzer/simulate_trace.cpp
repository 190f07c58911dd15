// Writes a simulated whywait trace, to measure the analyzer on. The trace grows in proportion to what is counted.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "bench/analyzer/simulated_process.hpp"

int main(int count, char** arguments) try {
  using namespace whywait::bench;
  constexpr std::int64_t kStepsPerThread = 10;
  const std::int64_t size = count == 3 || count == 4 ? std::atoll(arguments[2]) : 0;
  const std::string what = count == 4 ? arguments[3] : "operations";
  const std::map<std::string, Workload> workloads = {
      {"operations", {.steps = size / kOperationsPerStep}},
      {"threads", {.threads = size, .steps = size * kStepsPerThread}},
      {"buffers", {.steps = size / kBuffersPerStep, .fresh_buffers = true}}};
  if (size < 100 || (what != "streams" && !workloads.contains(what)))
    throw std::runtime_error("usage: simulate_trace FILE COUNT (100 or more) [operations|streams|threads|buffers]");
  if (std::filesystem::exists(arguments[1])) throw std::runtime_error(std::string(arguments[1]) + " exists");
  SimulatedProcess process(arguments[1]);
  what == "streams" ? simulate_tasks(process, size) : simulate_steps(process, workloads.at(what));
  process.run("COMMIT");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
