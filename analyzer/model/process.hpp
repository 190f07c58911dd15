#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/buffers.hpp"
#include "analyzer/model/calls.hpp"
#include "analyzer/model/devices.hpp"
#include "analyzer/model/host.hpp"
#include "analyzer/model/messages.hpp"
#include "analyzer/model/operations.hpp"
#include "analyzer/model/profiler.hpp"
#include "analyzer/model/sites.hpp"

namespace whywait::model {

enum class Source : std::uint8_t { Native, Nsys, Kineto };

/// What tracing adds, as `whywait probe` measured it on the machine that made the trace.
struct TracerCost {
  Time launch_ns = 0;  // On the host, per call of each kind.
  Time copy_ns = 0;
  Time event_ns = 0;  // A record or a stream wait.
  Time sync_ns = 0;
  Time graph_launch_node_ns = 0;  // On the host, per node of a launched graph.
  Time device_kernel_ns = 0;      // On the device, per operation when they run back to back.
  Time device_copy_ns = 0;
  Time device_graph_node_ns = 0;
  std::optional<Time> download_ns;  // Where it was measured apart from the other copies.
  std::optional<Time> device_download_ns;
  bool timestamps_on_host = false;  // Whether it includes what that costs.
};

/// `Prefetch` is one that the program asked for. The driver's own follows from a touch.
enum class MigrationCause : std::uint8_t { Unknown, Touch, Prefetch };

/// Managed memory moved on demand, or faults waiting for it.
struct Migration {
  Time start = 0;
  Time end = 0;
  std::uint64_t bytes = 0;
  Index device = 0;
  bool to_host = false;
  BufferId buffer = kNone;  // The managed allocation that held its first page then.
  MigrationCause cause = MigrationCause::Unknown;
};

struct Identity {
  Source source = Source::Native;
  std::string path;  // Of the trace file.
  std::string command;
  std::string host;
  std::string run;
  std::string label;
  std::optional<std::int64_t> pid;
  std::optional<int> rank;
  std::optional<int> world_size;
};

/// Everything known about one traced process.
struct Process {
  Identity identity;
  std::optional<std::int64_t> origin_ns;        // Unix time of moment 0, by that host's clock.
  std::map<std::string, std::string> settings;  // The CUDA_* variables that affect scheduling.
  std::optional<TracerCost> tracer_cost;
  /// The GPU wrote its timestamps to host memory. That costs it a little more, and they outlive a fault.
  bool timestamps_on_host = false;

  bool complete = true;  // False after a crash, a takeover by another profiler or a failed write.
  std::uint64_t lost_records = 0;
  std::vector<std::string> warnings;  // Whole sentences, with counts.
  std::vector<Interval> captures;     // When recording was on, in order. Empty means throughout.

  Strings strings;
  std::vector<Device> devices;  // Those that ran an operation, by id.
  Table<StreamId, Stream> streams;
  Table<ThreadId, Thread> threads;
  std::vector<Api> apis;
  std::vector<Launch> launches;
  std::vector<GraphNode> graph_nodes;
  Operations ops;                  // Empty only if all are in `untimed`.
  std::vector<Operation> untimed;  // Those whose times a fault on the GPU took with it, by call.
  Calls calls;
  std::vector<Range> ranges;        // Sorted by start.
  std::vector<Overhead> overheads;  // Sorted by start.
  std::vector<Migration> migrations;
  std::vector<HostFunctionRun> host_functions;  // Those that the source timed, sorted by issue and then by end.
  std::vector<Message> messages;  // By kernel, and then those of MPI in the order in which they were begun.
  Buffers buffers;
  Host host;
  Profiler profiler;

  std::vector<Module> modules;
  std::vector<Stack> stacks;
  std::vector<Site> sites;  // One per stack, once the symbols layer has run.

  /// How many threads make a call or have a range. They come first.
  std::size_t traced_threads() const { return threads.size() - host.bystanders; }
  ApiKind api_kind(CallId call) const { return apis[calls.api[call]].kind; }
  const std::string& api_name(CallId call) const { return strings[apis[calls.api[call]].name]; }
  Index device_of(OpId op) const { return streams[ops.stream[op]].device; }
};

}  // namespace whywait::model
