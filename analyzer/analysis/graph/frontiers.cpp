#include "analyzer/analysis/graph/frontiers.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

// Past this, only the latest operation of each stream is kept, which implies the others.
constexpr std::size_t kWidestFrontier = 32;

}  // namespace

Index count_contexts(const model::Process& process) {
  Index count = 1;
  for (const model::Stream& stream : process.streams) count = std::max(count, stream.context + 1);
  return count;
}

Frontiers::Frontiers(const model::Process& process)
    : process_(process), streams_(process.streams.size()), contexts_(count_contexts(process)) {}

const std::vector<Edge>& Frontiers::enter(Index stream, Index call) {
  StreamState& state = streams_[stream];
  ContextState& context = contexts_[process_.streams[stream].context];
  const auto join = [&](Index other, Index via) {
    for (const Edge& edge : streams_[other].edges) wait_for(stream, {edge.from, via, EdgeKind::DefaultStream});
  };
  if (process_.streams[stream].kind == model::StreamKind::LegacyDefault) {
    for (const Index other : context.changed) {
      join(other, call);
      streams_[other].changed = false;
    }
    context.changed.clear();
    context.legacy = stream;
    context.legacy_call = call;
  } else if (process_.streams[stream].kind == model::StreamKind::Blocking) {
    if (state.legacy_call_seen != context.legacy_call) join(context.legacy, context.legacy_call);
    state.legacy_call_seen = context.legacy_call;
    if (!state.changed) context.changed.push_back(stream);
    state.changed = true;
  }
  return state.edges;
}

void Frontiers::add_implicit(Index stream, std::vector<Edge>& edges) const {
  if (process_.streams[stream].kind != model::StreamKind::LegacyDefault) return;
  for (const Index other : contexts_[process_.streams[stream].context].changed) {
    for (const Edge& edge : streams_[other].edges) edges.push_back({edge.from, kNone, EdgeKind::DefaultStream});
  }
}

void Frontiers::wait_for(Index stream, Edge edge) {
  std::vector<Edge>& edges = streams_[stream].edges;
  const bool wide = edges.size() >= kWidestFrontier;
  for (Edge& known : edges) {
    // An explicit wait outlives a fix that removes the default stream's implicit one.
    if (known.from == edge.from) {
      if (known.kind == EdgeKind::DefaultStream && edge.kind == EdgeKind::Event) known = edge;
      return;
    }
    if (wide && process_.ops.stream[known.from] == process_.ops.stream[edge.from]) {
      if (edge.from > known.from) known = edge;
      return;
    }
  }
  edges.push_back(edge);
}

void Frontiers::advance(Index stream, std::span<const Index> last) {
  std::vector<Edge>& edges = streams_[stream].edges;
  // Two threads may reach one stream in another order than their calls began in.
  std::erase_if(edges, [&](const Edge& edge) { return edge.kind != EdgeKind::Stream || edge.from < last.back(); });
  for (const Index op : last) wait_for(stream, {op, kNone, EdgeKind::Stream});
}

}  // namespace whywait::analysis
