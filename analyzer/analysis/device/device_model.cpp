#include "analyzer/analysis/device/device_model.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

constexpr std::uint64_t kBytesToShowRate = 4 << 20;  // A smaller copy's latency hides its rate.
constexpr double kPayloadShare = 0.8;                // Of a PCIe link's raw rate.
constexpr double kEngineShareOfLatency = 0.35;       // The probe's latency includes the call and its sync.

// As measured on an H100.
constexpr model::TracerCost kUsualTracerCost{.launch_ns = 1600,
                                             .copy_ns = 1500,
                                             .event_ns = 600,
                                             .sync_ns = 700,
                                             .graph_launch_node_ns = 1200,
                                             .device_kernel_ns = 250,
                                             .device_copy_ns = 650,
                                             .device_graph_node_ns = 150};
constexpr Estimate kUsualTwoWaySpeed{0.82, 0.65, 0.97}, kUsualPageableRate{8, 4, 12};
constexpr Estimate kUsualCopyLatency{2'500, 4'000, 1'500};

constexpr Time kTimestampsToHost = 500;  // Per kernel: 200 to 350 on an H100, 650 on an H200.

// The PyTorch profiler has CUPTI record every call of the runtime, and five to ten getters go with each that matters.
constexpr Time kProfiledCall = 4'000;
constexpr double kUsualOperatorCost = 2'500, kUsualPythonCallCost = 500;
// An operator's record is also filled in between its two times, where nesting does not show it.
constexpr double kOperatorCostPerNesting = 1.25;
// Beyond this many times the usual cost, nested events are apart because of the program's own work.
constexpr double kCostliestEvent = 3;

Estimate event_cost(const model::ProfilerEvents& events, double per_nesting, double usual) {
  if (!events.nesting_ns) return around(usual, 1.8, 0.4, Origin::Usual);
  const double seen = per_nesting * static_cast<double>(*events.nesting_ns);
  return around(std::min(seen, kCostliestEvent * usual), 1.3, 0.7, Origin::Seen);
}

model::TracerCost cost_of_tracing(const model::Process& process) {
  model::TracerCost cost = process.tracer_cost.value_or(kUsualTracerCost);
  if (process.identity.source == model::Source::Kineto && !process.tracer_cost)
    cost.launch_ns = cost.copy_ns = cost.sync_ns = cost.event_ns = kProfiledCall;
  if (process.timestamps_on_host && !cost.timestamps_on_host) cost.device_kernel_ns += kTimestampsToHost;
  return cost;
}

std::optional<int> connection_setting(const model::Process& process, const char* name) {
  const auto setting = process.settings.find(name);
  const long given = setting == process.settings.end() ? 0 : std::strtol(setting->second.c_str(), nullptr, 10);
  return given > 0 ? std::optional(static_cast<int>(std::min<long>(given, Connections::kMost))) : std::nullopt;
}

double seen_pinned_rate(const model::Process& process, Index device, OpKind kind) {
  const auto& ops = process.ops;
  std::vector<double> rates;
  for (const OpId op : ops.ids()) {
    if (ops.kind[op] == kind && ops.memory[op] == model::MemoryKind::Pinned && ops.bytes[op] >= kBytesToShowRate &&
        process.device_of(op) == device)
      rates.push_back(share_of(static_cast<double>(ops.bytes[op]), ops.duration(op)));
  }
  // The slower ones shared the link.
  return quantile(std::move(rates), 0.75);
}

Estimate usual_pinned_rate(const model::Device& device) {
  if (const auto link = nominal_link_rate(device)) return around(kPayloadShare * *link / 1e9, 0.7, 1.12, Origin::Usual);
  // The link that GPUs of this generation usually have: PCIe 5, 4 or 3, with 16 lanes.
  const int major = device.compute_major.value_or(0);
  return around(major >= 9 ? 48 : major == 8 ? 24 : 12, 0.5, 1.15, Origin::Usual);
}

/// A copy reads and writes its bytes, so it runs at under half the memory's rate.
Estimate usual_device_copy_rate(const model::Device& device) {
  const int major = device.compute_major.value_or(0);
  return around(major >= 9 ? 1200 : major == 8 ? 500 : 250, 0.3, 1.6, Origin::Usual);
}

LinkDirection link_direction(const model::Process& process, Index index, OpKind kind) {
  const model::Device& device = process.devices[index];
  LinkDirection link{usual_pinned_rate(device), kUsualPageableRate, kUsualTwoWaySpeed};
  const auto& probed = device.measured;
  const bool up = kind == OpKind::H2D;
  if (const double pinned = !probed ? 0 : up ? probed->pinned_h2d : probed->pinned_d2h; pinned > 0) {
    link.pinned_rate = around(pinned / 1e9, 0.85, 1.05, Origin::Probed);
    const auto speed = [&](double doubt) {
      return std::clamp(doubt * (up ? probed->two_way_h2d : probed->two_way_d2h) / pinned, 0.3, 1.0);
    };
    link.two_way_speed = {speed(1), speed(0.88), speed(1.1), Origin::Probed};
    if (const double pageable = up ? probed->pageable_h2d : probed->pageable_d2h; pageable > 0)
      link.pageable_rate = around(pageable / 1e9, 0.7, 1.3, Origin::Probed);
  }
  if (const double seen = seen_pinned_rate(process, index, kind); seen > 0)
    link.pinned_rate = around(seen, 0.85, 1.1, Origin::Seen);
  return link;
}

Gpu describe_gpu(const model::Process& process, Index index, Connections connections) {
  const model::Device& device = process.devices[index];
  Gpu gpu{.up = link_direction(process, index, OpKind::H2D),
          .down = link_direction(process, index, OpKind::D2H),
          .copy_latency = kUsualCopyLatency,
          .device_copy_rate = usual_device_copy_rate(device),
          .one_engine = device.copy_engines == 1,
          .has_copy_connections = device.compute_major.value_or(0) >= 8,
          .greatest_priority = device.greatest_priority};
  if (const auto& probed = device.measured) {
    gpu.one_engine |= !probed->directions_overlap;
    gpu.priority_helps = probed->priority_helps;
    if (probed->copy_latency_ns > 0) {
      gpu.copy_latency =
          around(kEngineShareOfLatency * static_cast<double>(probed->copy_latency_ns), 1.5, 0.7, Origin::Probed);
    }
    gpu.copies_in_issue_order = probed->copies_in_issue_order && probed->max_connections >= connections.all;
    if (probed->independent_streams > 0 && probed->max_connections > 0)
      gpu.usable_queues = std::min(1.0, 1.0 * probed->independent_streams / probed->max_connections);
  }
  gpu.copies_in_issue_order |= gpu.one_engine;
  return gpu;
}

}  // namespace

DeviceModel::DeviceModel(const model::Process& process)
    : process_(process),
      geometry_(process),
      connections_{connection_setting(process, "CUDA_DEVICE_MAX_CONNECTIONS").value_or(Connections::kDefault),
                   connection_setting(process, "CUDA_DEVICE_MAX_COPY_CONNECTIONS")},
      tracer_cost_(cost_of_tracing(process)),
      tracer_scale_(process.tracer_cost ? around(1, 1.2, 0.8, Origin::Probed) : around(1, 1.4, 0.6, Origin::Usual)),
      operator_cost_(event_cost(process.profiler.operators, kOperatorCostPerNesting, kUsualOperatorCost)),
      python_call_cost_(event_cost(process.profiler.python_calls, 1, kUsualPythonCallCost)) {
  for (Index device = 0; device < process.devices.size(); ++device)
    gpus_.push_back(describe_gpu(process, device, connections_));
}

Index DeviceModel::engine_of(OpId op) const {
  const Index device = process_.device_of(op);
  const OpKind kind = process_.ops.kind[op];
  const Index direction = kind == OpKind::H2D ? 0 : kind == OpKind::D2H ? 1 : 2;
  return device * kEnginesPerDevice + (gpus_[device].one_engine ? 0 : direction);
}

int DeviceModel::queues(Index device, QueueKind kind, Connections connections) const {
  const Gpu& gpu = gpus_[device];
  if (kind == QueueKind::Compute) return std::max(1, static_cast<int>(gpu.usable_queues * connections.all));
  // On an H100 each direction gets as many as a variable says, and half the default where neither is set.
  if (gpu.has_copy_connections && connections.copy) return *connections.copy;
  return connections.all == Connections::kDefault ? Connections::kDefault / 2 : connections.all;
}

std::optional<double> nominal_link_rate(const model::Device& device) {
  const int generation = device.pcie_generation.value_or(0);
  if (generation < 1 || generation > 7 || device.pcie_width.value_or(0) < 1) return std::nullopt;
  // 2.5 and 5 GT/s with 8b/10b coding, then 8 GT/s with 128b/130b, doubling each generation.
  const double lane = generation <= 2 ? 250e6 * generation : std::ldexp(1e9 * 128 / 130, generation - 3);
  return lane * *device.pcie_width;
}

}  // namespace whywait::analysis
