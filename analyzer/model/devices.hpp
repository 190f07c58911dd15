#pragma once

#include <optional>
#include <string>

#include "analyzer/model/strings.hpp"

namespace whywait::model {

/// What `whywait probe` measured on a GPU. Rates are bytes per second.
struct Abilities {
  double pinned_h2d = 0;
  double pinned_d2h = 0;
  double pageable_h2d = 0;  // As the caller sees it, from the call to the data's arrival.
  double pageable_d2h = 0;
  double two_way_h2d = 0;  // Pinned, while the other direction is busy too.
  double two_way_d2h = 0;
  Time copy_latency_ns = 0;
  bool directions_overlap = false;
  bool copies_in_issue_order = false;
  bool priority_helps = false;
  int independent_streams = 0;
  int max_connections = 0;  // The setting that these answers hold for.
};

struct Device {
  int id = 0;  // The CUDA ordinal.
  std::string name;
  std::string uuid;
  std::optional<int> copy_engines;
  std::optional<bool> concurrent_kernels;
  std::optional<int> sm_count;
  std::optional<int> max_threads_per_sm;
  std::optional<int> max_blocks_per_sm;
  std::optional<int> registers_per_sm;
  std::optional<int> shared_bytes_per_sm;
  std::optional<int> compute_major;
  std::optional<int> compute_minor;
  std::optional<int> pcie_generation;
  std::optional<int> pcie_width;
  std::optional<int> greatest_priority;  // The most urgent is the most negative.
  std::optional<Abilities> measured;
};

/// A per-thread default stream is Blocking.
enum class StreamKind : std::uint8_t { Unknown, Blocking, NonBlocking, LegacyDefault };

struct Stream {
  std::int64_t id = 0;  // The source's number, as shown to the user.
  StringId name = 0;
  Index device = 0;
  Index context = 0;  // Dense, and unique across devices.
  StreamKind kind = StreamKind::Unknown;
  std::optional<int> priority;
  /// A green context has its own default stream and syncs, and some of its parent's SMs.
  Index parent = kNone;
  std::optional<int> sm_count;

  /// What takes turns on the GPU: a context together with its green ones.
  Index whole_context() const { return parent == kNone ? context : parent; }
};

}  // namespace whywait::model
