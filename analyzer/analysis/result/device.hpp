#pragma once

#include "analyzer/analysis/result/place.hpp"

namespace whywait::analysis {

enum class Pairing : std::uint8_t { CopyCompute, H2dD2h, CollectiveCompute, ComputeCompute };
inline constexpr std::array kPairings{Pairing::CopyCompute, Pairing::H2dD2h, Pairing::CollectiveCompute,
                                      Pairing::ComputeCompute};

struct Overlap {
  Time ns = 0;
  std::optional<double> achieved;
  std::optional<double> possible;  // The most that this device and these amounts of work allow, dependencies aside.
  std::string limited_by;          // Why `possible` is under 1; empty otherwise.
};

/// The upper ends of the size classes of transfers; the last class has none.
inline constexpr std::array<std::uint64_t, 4> kSizeClasses{4 << 10, 64 << 10, 1 << 20, 16 << 20};

/// The copies of one direction. Rates are bytes per second.
struct Transfers {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  EnumArray<model::MemoryKind, std::uint64_t, model::kMemoryKinds> bytes_by_memory;
  std::array<std::uint64_t, kSizeClasses.size() + 1> count_by_size{};
  std::optional<double> engine_rate;
  std::optional<double> caller_rate;  // With the staging of pageable memory, but no wait for earlier work.
  std::optional<double> link_rate;
  bool link_measured = false;  // By `whywait probe`, rather than the link's nominal rate.
};

struct StreamSummary {
  StreamId stream = kNone;
  std::int64_t id = 0;
  std::string label;  // "stream 13", with its NVTX name if it has one.
  std::optional<int> priority;
  std::uint64_t operations = 0;
  Time busy_ns = 0;
  Time held_ns = 0;
};

struct KernelSummary {
  std::string name;
  std::string short_name;
  std::uint64_t count = 0;
  Time total_ns = 0;
};

/// Like waits taken together, and the worst of them.
struct StallGroup {
  Cause cause = Cause::Unknown;
  bool held = false;  // Time spent ready but held, rather than time in which no kernel ran.
  Time total_ns = 0;
  std::uint64_t count = 0;
  SeenWait worst;
  std::string waiter;      // "pack (halo.cu:61)"
  std::string waited_for;  // "interior (halo.cu:48)", "cudaFree (halo.cu:70)"
};

/// What one device did in some part of the trace.
struct Figures {
  std::uint64_t kernels = 0, copies = 0, memsets = 0;
  double threads = 0;  // That its kernels launch.
  Time span_ns = 0;
  Time busy_ns = 0;
  EnumArray<model::OpKind, Time, model::kOpKinds> union_ns;
  EnumArray<Pairing, Overlap, kPairings.size()> overlap;
  std::optional<double> occupancy_h2d, occupancy_d2h, occupancy_any;
  Transfers h2d, d2h;
  std::vector<StreamSummary> streams;  // Busiest first.
  std::vector<KernelSummary> top_kernels;
  CauseTimes stalls_ns, held_ns;
};

struct DeviceResult {
  Index device = 0;
  model::Device properties;
  Figures window, steady;
  CauseTimes main_stalls_ns;             // In the steady part and the idle time between its iterations.
  std::vector<StallGroup> worst_stalls;  // In the steady part, largest first.
};

}  // namespace whywait::analysis
