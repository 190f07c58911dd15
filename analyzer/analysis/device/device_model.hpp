#pragma once

#include "analyzer/analysis/device/estimate.hpp"
#include "analyzer/analysis/device/geometry.hpp"

namespace whywait::analysis {

enum class QueueKind : std::uint8_t { Compute, Upload, Download };
inline constexpr std::size_t kQueueKinds = 3;

constexpr QueueKind queue_kind(model::OpKind kind) {
  return kind == model::OpKind::H2D ? QueueKind::Upload : is_transfer(kind) ? QueueKind::Download : QueueKind::Compute;
}

/// CUDA_DEVICE_MAX_CONNECTIONS, and CUDA_DEVICE_MAX_COPY_CONNECTIONS where it overrides that for copies.
struct Connections {
  static constexpr int kDefault = 8, kMost = 32;
  int all = kDefault;
  std::optional<int> copy;
};

/// One direction of a GPU's link. Rates are bytes per nanosecond.
struct LinkDirection {
  Estimate pinned_rate;
  Estimate pageable_rate;  // As the caller sees it, which is also how fast the host packs data for the link.
  Estimate two_way_speed;  // The share of the pinned rate that is left while the other direction is busy.
};

struct Gpu {
  LinkDirection up, down;
  Estimate copy_latency;  // What a pinned copy takes beside its bytes.
  Estimate device_copy_rate;
  bool one_engine = false;
  bool copies_in_issue_order = false;
  bool priority_helps = true;
  bool has_copy_connections = false;
  std::optional<int> greatest_priority;
  double usable_queues = 1;  // The share of the connections on which streams run independently.

  const LinkDirection& link(model::OpKind kind) const { return kind == model::OpKind::H2D ? up : down; }
};

/// What the hardware does, as probed, as seen in this trace, or else as is usual. Blame, replay, metrics and the
/// verdict all ask it.
class DeviceModel {
 public:
  static constexpr Index kEnginesPerDevice = 3;

  /// Per SM: with more warps, kernels slow each other.
  static constexpr Estimate kSaturatingWarps{16, 6, 48};
  /// On an H100 a graph of kernels launches in a few microseconds, whatever its shape, and a node follows another
  /// within one. Each copy or memset in it is submitted by itself.
  static constexpr Estimate kGraphLaunch{6'000, 15'000, 3'000}, kGraphLaunchPerNode{10, 100, 0};
  static constexpr Estimate kGraphLaunchPerCopy{3'000, 5'000, 1'000};
  static constexpr Estimate kLagInBranch{100, 450, 0}, kLagAcrossBranches{1'200, 2'500, 400};
  static constexpr Estimate kLagAcrossEngines{4'000, 8'000, 1'500};  // Between a graph's kernel and its transfer.
  static constexpr Estimate kGraphUpdatePerNode{110, 400, 50}, kUpdatedLaunchPerNode{40, 300, 0};
  /// What is left, untraced, of instantiating a graph: CUPTI and the recorder both go through its nodes.
  static constexpr Estimate kUntracedInstantiation{0.36, 0.25, 0.7};
  /// CUPTI has each warp run a few instructions more: 1.1 to 1.7 ns of its SM's time on an H200, whatever the kernel.
  /// That does not show where blocks wait to be handed out, which takes the whole GPU 0.6 ns for each.
  static constexpr double kTracerPerWarp = 1.33, kBlockDispatch = 0.61;
  /// A launch or a copy that only queues its work.
  static constexpr double kAsynchronousCall = 3'000;
  /// From the end of one chunk's copy or kernel to the start of the next's.
  static constexpr double kBetweenChunks = 3'000;
  /// A prefetch's rate as a share of the pinned one, and what it takes for each buffer beside its bytes.
  static constexpr Estimate kPrefetchRate{0.85, 0.5, 1}, kPrefetchLatency{50'000, 90'000, 15'000};
  /// Some blocks work while others wait for pages, so a kernel that never runs without faults saves less than they
  /// take.
  static constexpr Estimate kFaultsSaved{0.95, 0.7, 1};
  /// What is left of a page fault's time untraced: 0.6 to 0.8 on an H200.
  static constexpr Estimate kUntracedFaults{0.68, 0.55, 0.9};
  /// How long a stream stands still for a host function that does next to nothing.
  static constexpr Estimate kCallbackTrip{30'000, 150'000, 15'000};
  /// What is left of the contention in launches once threads no longer share a stream's lock.
  static constexpr Estimate kContentionLeft{0.5, 1, 0};
  /// What a loop still spends on taking a batch from a worker, and a worker's time for a batch against the loop's own.
  static constexpr Estimate kBatchHandOver{400'000, 1'500'000, 100'000}, kWorkerSlowdown{1.1, 1.5, 0.9};
  /// The same for more workers against those that there are, and what is left of taking a batch over once a thread pins
  /// it.
  static constexpr Estimate kCrowdedWorkers{1, 1.4, 0.9}, kHandOverWhenPinned{0.2, 0.5, 0.1};
  /// What is left of an optimizer's step in its faster form.
  struct OptimizerCost {
    Estimate host, gpu;
  };
  static constexpr OptimizerCost kForeachToFused{{0.4, 0.6, 0.25}, {0.45, 0.8, 0.3}};
  static constexpr OptimizerCost kSingleToFused{{0.12, 0.3, 0.05}, {0.3, 0.7, 0.1}};
  static constexpr OptimizerCost kSingleToForeach{{0.2, 0.4, 0.1}, {0.5, 1, 0.1}};
  /// A call of a model that is compiled into a graph checks its guards and inputs. Its small kernels become fewer.
  static constexpr Estimate kCompiledCall{300'000, 450'000, 100'000}, kCompiledCallPerKernel{1'200, 2'500, 400};
  static constexpr Estimate kFusedKernels{0.3, 0.8, 0.15};
  /// Between two calls, Python and a framework push the tracer's code and data out of the CPU's caches, and the tracer
  /// pushes theirs out in turn. The probe's tight loops show neither. That adds this share of the host work before a
  /// call, up to the time in which everything has gone cold. Measured with bench/accuracy/record_torch.py.
  static constexpr Estimate kColdTracer{0.2, 0.3, 0.07};
  static constexpr double kTimeToGoCold = 100'000;
  /// A kernel's speed beside communication, where neither the trace nor geometry says more. They share memory too.
  static constexpr Estimate kBesideCommunication{1, 0.85, 1};
  /// What a bucket costs the host for each tensor, to flatten it and to view its piece of the sum.
  static constexpr Estimate kBucketPiece{6'000, 15'000, 3'000};
  /// Work runs slower once it has new neighbours or loses its pauses, and no run repeats exactly.
  static constexpr Estimate kKernelDrift{1, 1.06, 0.98}, kCopyDrift{1, 1.08, 0.92}, kHostDrift{1, 1.05, 0.95};
  static constexpr Estimate kAnotherRun{1, 0.97, 1.03};

  explicit DeviceModel(const model::Process& process);

  /// Whether running work that takes this share of the SMs' slots leaves no room for another block.
  static constexpr bool sms_full(double taken) { return taken > 0.98; }

  Index gpu_count() const { return static_cast<Index>(gpus_.size()); }
  const Gpu& gpu(Index device) const { return gpus_[device]; }
  Shape shape_of(OpId op) const { return geometry_.of(op); }
  /// A transfer's copy engine, numbered across the devices.
  Index engine_of(OpId op) const;
  Connections connections() const { return connections_; }
  /// How many hardware queues of this kind the streams are dealt onto.
  int queues(Index device, QueueKind kind, Connections connections) const;

  /// The host's part in launching a graph's node of this kind.
  static double node_launch(model::OpKind kind, Outlook outlook) {
    return (is_transfer(kind) || kind == model::OpKind::Memset ? kGraphLaunchPerCopy : kGraphLaunchPerNode).at(outlook);
  }

  const model::TracerCost& tracer_cost() const { return tracer_cost_; }
  /// A factor on that cost. A costlier tracer leaves less for a fix to gain.
  Estimate tracer_scale() const { return tracer_scale_; }
  /// What the PyTorch profiler adds for each operator, and with `with_stack` for each call in Python.
  Estimate operator_cost() const { return operator_cost_; }
  Estimate python_call_cost() const { return python_call_cost_; }

 private:
  const model::Process& process_;
  Geometry geometry_;
  Connections connections_;
  std::vector<Gpu> gpus_;
  model::TracerCost tracer_cost_;
  Estimate tracer_scale_, operator_cost_, python_call_cost_;
};

/// The raw rate of the device's PCIe link in bytes per second, where the trace names the link.
std::optional<double> nominal_link_rate(const model::Device& device);

}  // namespace whywait::analysis
