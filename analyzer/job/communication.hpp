#pragma once

#include "analyzer/analysis/result/result.hpp"

namespace whywait::job {

using model::Index;
using model::Interval;
using model::kNone;
using model::Time;

/// How many calls of a series are kept to be matched, and how many series keep any.
inline constexpr Index kCallsKept = 4096, kSeriesKept = 64;

/// One process's part in a kind of communication with one group: the kernels of one name and stream, one line's MPI
/// calls, or a GPU's peer copies.
struct Series {
  std::string name;
  std::string where;  // The source line of MPI calls; may be empty.
  std::string library;
  std::optional<int> device;  // The CUDA ordinal, except for MPI.
  int lane = 0;               // Which of the device's streams with this kernel, in order of creation.
  std::optional<std::uint64_t> communicator;
  std::optional<int> group_size;
  bool one_to_one = false;  // Its messages are known to be sends and receives.
  std::uint64_t in_trace = 0;
  std::uint64_t count = 0;  // In the steady part, as are the next three.
  Time total_ns = 0;
  std::optional<double> bytes, bus_bytes;
  /// The last of those in the steady part, and how many came before them in the trace. One with no length only holds
  /// the place of a call outside it.
  std::vector<Interval> calls;
  std::uint64_t first = 0;

  // Known once its calls are matched with those of its peers.
  std::optional<Time> waiting_ns;
  std::uint64_t matched = 0;
  std::uint64_t came_last = 0;

  bool is_peer_copy() const { return library == "peer"; }
};

/// A kept call: its series's row times kCallsKept, plus its own.
using CallKey = Index;

/// A process's messages that are numbered in one sequence: a communicator's collectives, or those from one rank to
/// another.
struct Channel {
  struct Name {
    std::uint64_t communicator = 0;
    bool mpi = false;
    int source = -1, destination = -1, tag = 0;
    auto operator<=>(const Name&) const = default;
  };
  enum class Role : std::uint8_t { Equal, Root, Leaf, Unknown };  // The last: it has a root, which is not known.
  struct Part {
    CallKey posted = kNone, completed = kNone;  // None where only its place is held.
    model::Pattern pattern = model::Pattern::AllReduce;
    Role role = Role::Equal;
    std::optional<std::uint64_t> bytes;
  };

  Name name;
  std::optional<int> ranks;
  bool numbered = false;  // Every rank counts from the same message.
  std::uint64_t first = 0, total = 0;
  std::vector<Part> parts;
};

struct Communication {
  std::vector<Series> series;  // Those that occur in the steady part, longest first.
  std::vector<Channel> channels;

  Interval call(CallKey key) const { return series[key / kCallsKept].calls[key % kCallsKept]; }
  bool has_call(CallKey key) const {
    return key / kCallsKept < series.size() && key % kCallsKept < series[key / kCallsKept].calls.size();
  }
};

/// Also turns the sources of the result's outlines into keys of calls, or none.
Communication list_communication(const model::Process& process, analysis::Result& result);

}  // namespace whywait::job
