#pragma once

#include <array>
#include <vector>

#include "analyzer/model/strings.hpp"

namespace whywait::model {

enum class OpKind : std::uint8_t { Compute, Collective, H2D, D2H, D2D, Peer, Memset };
inline constexpr std::size_t kOpKinds = 7;

constexpr bool is_kernel(OpKind kind) { return kind == OpKind::Compute || kind == OpKind::Collective; }
constexpr bool is_copy(OpKind kind) { return !is_kernel(kind) && kind != OpKind::Memset; }
/// Whether it crosses a link on a copy engine. A copy within one device does not.
constexpr bool is_transfer(OpKind kind) { return is_copy(kind) && kind != OpKind::D2D; }

/// The host side of an upload or download. Other copies and memsets are Device, or Managed.
enum class MemoryKind : std::uint8_t { Unknown, Pageable, Pinned, Managed, Device };
inline constexpr std::size_t kMemoryKinds = 5;

/// A kernel's launch configuration. Zero registers or a zero grid mean that the source does not tell.
struct Launch {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t registers = 0;     // per thread
  std::uint32_t shared_bytes = 0;  // per block, static and dynamic
  bool cooperative = false;

  double blocks() const { return 1.0 * grid[0] * grid[1] * grid[2]; }
  double threads_per_block() const { return 1.0 * block[0] * block[1] * block[2]; }
  bool operator==(const Launch&) const = default;
};

enum OpFlag : std::uint8_t {
  kUnfinished = 1,  // Its end was not seen; `end` is that of the trace, or when its stream moved on.
  kBatched = 2,     // Stands for several copies.
  kFromGraph = 4,   // Launched as part of a graph, whether or not its node is known.
};

struct Operation {
  Time start = 0;
  Time end = 0;
  std::uint64_t bytes = 0;
  StringId name = 0;        // Kernels only, demangled.
  StreamId stream = kNone;  // Always set. The stream gives the device and the context.
  CallId call = kNone;      // The call that issued it.
  Index channel = kNone;    // Its hardware queue: dense, and unique across contexts and channel types.
  Index launch = kNone;
  Index graph_node = kNone;
  OpKind kind = OpKind::Compute;
  MemoryKind memory = MemoryKind::Unknown;
  std::uint8_t flags = 0;
  Index given = kNone;  // A row of Buffers::given, where that was recorded.
};

/// What ran on the GPUs, as columns of Operation, sorted by start. No operation ends before it starts.
struct Operations {
  Table<OpId, Time> start, end;
  Table<OpId, std::uint64_t> bytes;
  Table<OpId, StringId> name;
  Table<OpId, StreamId> stream;
  Table<OpId, CallId> call;
  Table<OpId, Index> channel, launch, graph_node, given;
  Table<OpId, OpKind> kind;
  Table<OpId, MemoryKind> memory;
  Table<OpId, std::uint8_t> flags;

  Index size() const { return static_cast<Index>(start.size()); }
  OpId end_id() const { return start.end_id(); }
  IdRange<OpId> ids() const { return start.ids(); }
  Time duration(OpId op) const { return end[op] - start[op]; }
  bool is_unfinished(OpId op) const { return (flags[op] & kUnfinished) != 0; }
  OpId add(const Operation& row);
  Operation row(OpId op) const;

  template <typename Visit>
  void for_each_column(Visit visit) {
    [&](auto&... column) { (visit(column), ...); }(start, end, bytes, name, stream, call, channel, launch, graph_node,
                                                   kind, memory, flags, given);
  }
};

/// A node of an instantiated graph that runs a kernel, copy or memset.
struct GraphNode {
  /// The nodes that it depends on, looking through nodes that run no operation.
  std::vector<Index> predecessors;
  bool edges_known = false;
  bool programmatic = false;  // It may start before a predecessor has ended.
  bool follows_host_node = false;
};

}  // namespace whywait::model
