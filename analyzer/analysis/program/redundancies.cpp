#include "analyzer/analysis/program/redundancies.hpp"

#include <algorithm>

#include "analyzer/analysis/graph/tracer_cost.hpp"
#include "analyzer/analysis/program/arguments.hpp"
#include "analyzer/model/signature.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;
using Kind = Redundancy::Kind;

constexpr double kNearlyAlways = 0.9;
constexpr std::size_t kMostPendingDownloads = 64;

/// Whether the host has had too little time between the two to go through the data.
bool comes_straight_back(const Graph& graph, OpId download, OpId upload) {
  double outside_cuda = 0;
  const CallId first = graph.ops.call[download];
  CallId call = graph.ops.call[upload];
  const auto bytes = static_cast<double>(graph.ops.bytes[upload]);
  for (; graph.calls.start[call] > graph.ops.end[download] && outside_cuda < bytes / kFastestHostRead;) {
    const CallId previous = graph.order.previous_call[call];
    if (previous == kNone || previous < first || graph.process.api_kind(previous) == model::ApiKind::Mpi) return false;
    outside_cuda +=
        static_cast<double>(graph.calls.start[call] - graph.calls.end[previous]) - tracer_cost_of(graph, call);
    call = previous;
  }
  return bytes > kSmallCopyBytes && outside_cuda < bytes / kFastestHostRead;
}

/// A kernel that has an input apart from its output is as likely to be given new data each time.
bool may_update_in_place(const model::Process& process, OpId kernel) {
  const auto parameters = model::parameters_of(process.strings[process.ops.name[kernel]]);
  const auto with = [&](model::Access access) {
    return std::ranges::any_of(*parameters, [&](const model::Parameter& one) { return one.access == access; });
  };
  return parameters && with(model::Access::Writes) && !with(model::Access::Reads);
}

bool is_issued_alone(const Graph& graph, OpId op) { return (graph.ops.flags[op] & model::kFromGraph) == 0; }

}  // namespace

Redundancies::Redundancies(const Graph& graph, const Callers& callers) : graph_(graph), callers_(callers) {
  graph.process.buffers.recorded ? follow_addresses() : follow_sizes();
}

Redundancies::LineKey Redundancies::line_of(OpId copy) const {
  return {callers_.site_of(graph_.ops.call[copy], copy), graph_.ops.kind[copy]};
}

void Redundancies::note(OpId copy, Redundancy redundancy) {
  found_[copy] = redundancy;
  Line& line = lines_[line_of(copy)];
  ++(redundancy.kind == Kind::SameSource || redundancy.kind == Kind::RoundTrip ? line.redundant : line.changed);
  line.latest = redundancy;
}

void Redundancies::compare(OpId earlier, OpId upload, bool in_place) {
  const model::Buffers& buffers = graph_.process.buffers;
  const auto then = buffers.hashes_of(graph_.ops.given[earlier]), now = buffers.hashes_of(graph_.ops.given[upload]);
  const bool known = !then.empty() && !now.empty(), same = known && std::ranges::equal(then, now);
  if (graph_.ops.kind[earlier] == OpKind::H2D)
    return note(upload, {same ? Kind::SameSource : Kind::None, in_place, false, earlier});
  const bool unread = comes_straight_back(graph_, earlier, upload);
  const Kind kind = (known ? same : unread) ? Kind::RoundTrip : Kind::ThroughHost;
  note(upload, {kind, in_place, unread, earlier});
  note(earlier, {kind, in_place, unread, upload});
}

void Redundancies::follow_addresses() {
  const model::Process& process = graph_.process;
  struct Copied {
    OpId copy;
    OpId writer;  // The last of its buffer on the device, once it was issued.
  };
  std::map<std::uint64_t, Copied> on_host;  // The latest copy of each range, by its start. They are disjoint.
  Table<model::BufferId, OpId> last_writer(process.buffers.rows.size(), kNone);
  for (const CallId call : graph_.calls.ids()) {
    for (const OpId op : graph_.order.ops_of(call)) {
      const OpKind kind = graph_.ops.kind[op];
      const bool crosses = (kind == OpKind::H2D || kind == OpKind::D2H) && is_issued_alone(graph_, op);
      if (crosses && (graph_.calls.flags[call] & model::kNotLookedAt) != 0) on_host.clear();
      const model::Use* host = crosses ? side_of(process, op, true) : nullptr;
      const model::Use* device = crosses ? side_of(process, op, false) : nullptr;
      const bool plain = host != nullptr && device != nullptr && host->exact && device->buffer != kNone;
      if (plain) ++lines_[line_of(op)].copies;
      if (const auto known = plain && kind == OpKind::H2D ? on_host.find(host->address) : on_host.end();
          known != on_host.end() && graph_.ops.bytes[known->second.copy] == graph_.ops.bytes[op]) {
        const model::Use& held = *side_of(process, known->second.copy, false);
        compare(known->second.copy, op,
                held.buffer == device->buffer && held.address == device->address &&
                    last_writer[held.buffer] == known->second.writer);
      }
      for (const model::Use& use : uses_of(process, op)) {
        if (use.buffer != kNone && use.access != model::Access::Reads) last_writer[use.buffer] = op;
      }
      if (host == nullptr) continue;
      auto other = on_host.lower_bound(host->address);
      if (other != on_host.begin() &&
          std::prev(other)->first + graph_.ops.bytes[std::prev(other)->second.copy] > host->address)
        --other;
      while (other != on_host.end() && other->first < host->address + host->bytes) other = on_host.erase(other);
      if (plain) on_host.insert_or_assign(other, host->address, Copied{op, last_writer[device->buffer]});
    }
  }
}

/// Without addresses, only a download that is followed at once by an upload of its size is taken to come back.
void Redundancies::follow_sizes() {
  struct Thread {
    std::vector<OpId> downloads;
    std::vector<std::pair<OpId, OpId>> trips;
  };
  Table<ThreadId, Thread> threads(graph_.process.threads.size());
  for (const CallId call : graph_.calls.ids()) {
    const OpId op = graph_.order.op_of(call);
    if (op == kNone) continue;
    Thread& thread = threads[graph_.calls.thread[call]];
    const OpKind kind = graph_.ops.kind[op];
    if (is_kernel(kind) && (!thread.downloads.empty() || !thread.trips.empty())) {
      for (const auto& [download, upload] : std::exchange(thread, {}).trips) {
        if (may_update_in_place(graph_.process, op)) compare(download, upload, true);
      }
    }
    if (!is_transfer(kind) || graph_.ops.bytes[op] <= kSmallCopyBytes || !is_issued_alone(graph_, op) ||
        !callers_.of(call, op).is_direct())
      continue;
    ++lines_[line_of(op)].copies;
    if (kind == OpKind::D2H && thread.downloads.size() < kMostPendingDownloads) thread.downloads.push_back(op);
    const auto match = std::ranges::find_if(thread.downloads, [&](OpId download) {
      return graph_.ops.bytes[download] == graph_.ops.bytes[op] && graph_.ops.stream[download] == graph_.ops.stream[op];
    });
    if (kind != OpKind::H2D || match == thread.downloads.end()) continue;
    // One that has not arrived yet cannot be what is uploaded.
    if (graph_.ops.end[*match] <= graph_.calls.start[call]) thread.trips.emplace_back(*match, op);
    thread.downloads.erase(match);
  }
}

Redundancy Redundancies::of(const GpuWork& work) const {
  if (work.op == kNone || !is_transfer(work.kind) || graph_.ops.call[work.op] == kNone) return {};
  const auto row = lines_.find(line_of(work.op));
  if (row == lines_.end()) return {};
  const Line& line = row->second;
  const auto own = found_.find(work.op);
  const bool like_line = work.sight == Sight::Elsewhere && line.redundant + line.changed >= kNearlyAlways * line.copies;
  Redundancy redundancy = own != found_.end() ? own->second : like_line ? line.latest : Redundancy{};
  // A fingerprint samples the data. Where it sometimes changes, it may have missed a change at the other times.
  if (redundancy.kind == Kind::SameSource && line.changed > 0) redundancy.kind = Kind::None;
  if (redundancy.kind == Kind::RoundTrip && line.changed > kMostChangedTrips * (line.changed + line.redundant))
    redundancy.kind = Kind::ThroughHost;
  return redundancy;
}

}  // namespace whywait::analysis
