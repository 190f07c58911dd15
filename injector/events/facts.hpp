#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "injector/host/guest.hpp"
#include "trace/format.hpp"

/// What happens rarely enough to reach the writer through a lock.
namespace whywait::injector {

struct Notice {
  std::int64_t time;
  std::string code;
  std::string message;
  bool incomplete;
};

struct CaptureInterval {
  int id;
  std::int64_t start;
  std::optional<std::int64_t> end;
};

/// The first call after a window closed while CUPTI went on recording, or after one opened again.
struct Border {
  std::uint32_t correlation;
  bool opens;
};

struct Loss {
  std::int64_t start;
  std::int64_t end;
  std::uint64_t records;
  const char* reason;
};

struct DeviceProperties {
  int id = 0;
  std::string name, uuid, pci_address, probe;
  std::optional<std::int64_t> compute_major, compute_minor, copy_engines, concurrent_kernels, sm_count,
      max_threads_per_sm, max_blocks_per_sm, registers_per_sm, shared_bytes_per_sm, memory_bytes, pcie_generation,
      pcie_width, greatest_priority;
};

struct GraphNode {
  std::uint64_t id;
  std::uint32_t graph;
  trace::NodeKind kind;
  std::uint64_t parent;  // 0 in the outermost graph.
};

struct GraphEdge {
  std::uint64_t source;
  std::uint64_t target;
  bool programmatic;
};

struct GraphUpdate {
  std::uint32_t graph;
  std::int64_t time;
};

struct ThreadName {
  std::uint32_t tid;
  std::string name;
};

struct StreamName {
  std::uint32_t context;
  std::uint32_t number;
  std::string name;
};

struct Facts {
  std::vector<Notice> notices;
  std::vector<CaptureInterval> captures;
  std::vector<Border> borders;
  std::vector<Loss> losses;
  std::vector<DeviceProperties> devices;
  std::vector<GraphNode> graph_nodes;
  std::vector<GraphEdge> graph_edges;
  std::vector<GraphUpdate> graph_updates;
  std::vector<ThreadName> thread_names;
  std::vector<StreamName> stream_names;
};

/// Dropped if the writer has let too many of its kind pile up.
template <typename Fact>
void post(std::vector<Fact> Facts::*list, Fact fact) {
  const std::lock_guard lock(shared_mutex());
  auto& pending = immortal<Facts>().*list;
  if (pending.size() < 10'000) pending.push_back(std::move(fact));
}

/// All of a graph or, if too much has piled up, none of it.
void post_graph(const std::vector<GraphNode>& nodes, const std::vector<GraphEdge>& edges);

/// What is Lasting leaves a trace complete, and holds for the later traces of the process too.
enum class Effect : std::uint8_t { None, Lasting, Incomplete };

/// Tells both stderr and the trace's readers, once for each code.
void announce(const std::string& code, const std::string& message, Effect effect);

/// As announce() with Effect::Lasting, but not for stderr.
void note_for_good(const std::string& code, const std::string& message);

Facts take_facts();

/// Before another trace begins: keeps only lasting notices, and what describes graphs, threads and streams.
void forget_past_facts();

}  // namespace whywait::injector
