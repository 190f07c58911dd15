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

const std::vector<Edge>& Frontiers::enter(StreamId stream, CallId call) {
  StreamState& state = streams_[stream];
  ContextState& context = contexts_[process_.streams[stream].context];
  const auto join = [&](StreamId other, CallId via) {
    for (const Edge& edge : streams_[other].edges) wait_for(stream, {edge.from, via, EdgeKind::DefaultStream});
  };
  if (process_.streams[stream].kind == model::StreamKind::LegacyDefault) {
    for (const StreamId other : context.changed) {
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

void Frontiers::add_implicit(StreamId stream, std::vector<Edge>& edges) const {
  if (process_.streams[stream].kind != model::StreamKind::LegacyDefault) return;
  for (const StreamId other : contexts_[process_.streams[stream].context].changed) {
    for (const Edge& edge : streams_[other].edges) edges.push_back({edge.from, kNone, EdgeKind::DefaultStream});
  }
}

void Frontiers::wait_for(StreamId stream, Edge edge) {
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

void Frontiers::advance(StreamId stream, std::span<const OpId> last) {
  std::vector<Edge>& edges = streams_[stream].edges;
  // Two threads may reach one stream in another order than their calls began in.
  std::erase_if(edges, [&](const Edge& edge) { return edge.kind != EdgeKind::Stream || edge.from < last.back(); });
  for (const OpId op : last) wait_for(stream, {op, kNone, EdgeKind::Stream});
}

}  // namespace whywait::analysis
