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

struct DeviceResult {
  Index device = 0;
  model::Device properties;
  std::uint64_t kernels = 0, copies = 0, memsets = 0;
  Time span_ns = 0;
  Time busy_ns = 0;
  EnumArray<model::OpKind, Time, model::kOpKinds> union_ns;
  EnumArray<Pairing, Overlap, kPairings.size()> overlap;
  std::optional<double> occupancy_h2d, occupancy_d2h, occupancy_any;
  Transfers h2d, d2h;
  std::vector<StreamSummary> streams;  // Busiest first.
  std::vector<KernelSummary> top_kernels;
  CauseTimes stalls_ns, held_ns;
  CauseTimes steady_stalls_ns;           // Without start-up and what follows the loop.
  std::vector<StallGroup> worst_stalls;  // After start-up, largest first.
};

}  // namespace whywait::analysis
