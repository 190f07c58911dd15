// whywait-probe, which `whywait probe` and `whywait run` start. Its command line is not for users:
//
//     text|json ORDINAL RECORDER     all the experiments
//     cost ORDINAL RECORDER          only the tracer's cost, for the GPUs that have none saved
//     loops ORDINAL                  one half of that measurement
#include <algorithm>
#include <cstdio>

#include "analyzer/model/text.hpp"
#include "probe/cuda_gpu.hpp"
#include "probe/result.hpp"
#include "probe/tracer_cost.hpp"

namespace whywait::probe {
namespace {

constexpr const char* kThisProgram = "/proc/self/exe";

void say(const std::string& message) { std::fprintf(stderr, "whywait: %s\n", printable(message).c_str()); }

int max_connections() {
  const char* setting = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  const int connections = setting != nullptr ? std::atoi(setting) : 0;
  return connections > 0 ? connections : 8;
}

GpuIdentity pick(const std::vector<GpuIdentity>& gpus, int ordinal) {
  if (ordinal >= 0 && ordinal < std::ssize(gpus)) return gpus[ordinal];
  throw std::runtime_error(format("there is no GPU {}: CUDA shows {}, numbered from 0", ordinal, gpus.size()));
}

void probe_everything(int ordinal, const char* recorder, bool json) {
  const GpuIdentity identity = pick(visible_gpus(), ordinal);
  Result result{identity.name, identity.uuid};
  try {
    result.tracer_cost = measure_tracer_cost(kThisProgram, ordinal, recorder);
  } catch (const std::exception& error) {
    say(format("the tracer's cost was not measured: {}", error.what()));
  }
  CudaGpu gpu(ordinal);
  result.abilities = measure_abilities(gpu);
  result.abilities->max_connections = max_connections();
  std::fputs((json ? to_json(result) : to_text(result)).c_str(), stdout);
  std::fflush(stdout);
  save(result);
  if (!json) std::printf("\nSaved for later traces: %s\n", printable(saved_path(result.uuid).string()).c_str());
}

/// The cost depends on the host, the driver and the GPU's model, so one measurement serves all GPUs of that model.
void save_missing_costs(int ordinal, const char* recorder) {
  std::vector<GpuIdentity> gpus;
  try {
    gpus = visible_gpus();
  } catch (const std::exception&) {
    return;  // The program about to be traced will say so, if it needs a GPU.
  }
  const std::string model = pick(gpus, ordinal).name;
  std::erase_if(gpus, [&](const GpuIdentity& gpu) { return gpu.name != model || has_saved_tracer_cost(gpu.uuid); });
  if (gpus.empty()) return;
  say("measuring what tracing costs on this machine, once");
  const model::TracerCost cost = measure_tracer_cost(kThisProgram, ordinal, recorder);
  for (const GpuIdentity& gpu : gpus) save({gpu.name, gpu.uuid, std::nullopt, cost});
}

void run_mode(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (argc == 3 && mode == "loops") {
    serve_loops(std::atoi(argv[2]));
  } else if (argc == 4 && mode == "cost") {
    save_missing_costs(std::atoi(argv[2]), argv[3]);
  } else if (argc == 4 && (mode == "text" || mode == "json")) {
    probe_everything(std::atoi(argv[2]), argv[3], mode == "json");
  } else {
    throw std::runtime_error("this program is part of `whywait probe`: run that instead");
  }
}

}  // namespace
}  // namespace whywait::probe

int main(int argc, char** argv) {
  // Nothing overlaps under it, on any GPU.
  unsetenv("CUDA_LAUNCH_BLOCKING");
  try {
    whywait::probe::run_mode(argc, argv);
    return 0;
  } catch (const std::exception& error) {
    whywait::probe::say(error.what());
    return 2;
  }
}
