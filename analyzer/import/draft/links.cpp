#include <algorithm>

#include "analyzer/import/draft/call_finder.hpp"
#include "analyzer/import/draft/steps.hpp"

namespace whywait::import {
namespace {

using model::ApiKind;

bool refers_to_event(ApiKind kind) {
  return kind == ApiKind::StreamWaitEvent || kind == ApiKind::EventSync || kind == ApiKind::EventQuery;
}

bool acts_on_stream(ApiKind kind) {
  return kind == ApiKind::EventRecord || kind == ApiKind::StreamWaitEvent || kind == ApiKind::StreamSync ||
         kind == ApiKind::StreamQuery || kind == ApiKind::DeviceSync;
}

/// Returns those that the GPU may have started by itself, as part of a graph.
std::vector<OpId> link_operations(Draft& draft, const CallFinder& finder) {
  model::Process& process = draft.process;
  model::Operations& ops = process.ops;
  std::vector<OpId> bodies;
  // The PyTorch profiler does not mark a graph's operations.
  const bool marks_nodes = process.identity.source != model::Source::Kineto;
  for (const OpId op : ops.ids()) {
    if (draft.op_correlations[op] == 0 && (!marks_nodes || (ops.flags[op] & model::kFromGraph) != 0)) {
      bodies.push_back(op);
      continue;
    }
    const CallId call = finder.cause(draft.op_correlations[op], ops.start[op]);
    // A sync with the operation's id is a repeat of that id, not its launch.
    if (call == kNone || refers_to_event(process.api_kind(call)) || acts_on_stream(process.api_kind(call))) {
      draft.flaws.count(Flaw::NoLaunchCall);
      continue;
    }
    ops.call[op] = call;
  }
  return bodies;
}

/// For each call, its row of Draft::notes.
Table<CallId, Index> notes_of_calls(const Draft& draft, const CallFinder& finder) {
  Table<CallId, Index> note_of(draft.process.calls.size(), kNone);
  std::unordered_map<Correlation, std::size_t> repeats_seen;
  for (Index row = 0; row < draft.notes.size(); ++row) {
    const SyncNote& note = draft.notes[row];
    CallId call = kNone;
    if (note.time) {
      call = finder.cause(note.correlation, *note.time);
    } else if (const auto calls = finder.all(note.correlation); calls.size() == 1) {
      call = calls.front();
    } else if (!calls.empty()) {
      // Without a time, the nth note with an id belongs to the nth call with it that can have a note.
      for (std::size_t& seen = repeats_seen[note.correlation]; call == kNone && seen < calls.size(); ++seen) {
        const ApiKind kind = draft.process.api_kind(calls[seen]);
        if (acts_on_stream(kind) || refers_to_event(kind)) call = calls[seen];
      }
    }
    if (call != kNone) note_of[call] = row;
  }
  return note_of;
}

/// The recordings of each event so far, for a walk over the calls in order.
class EventHistory {
 public:
  void add(const SyncNote& note, CallId call) {
    if (note.event == 0) return;
    Index& latest = latest_.try_emplace(note.event, kNone).first->second;
    recordings_.push_back({note.recording, call, latest});
    latest = static_cast<Index>(recordings_.size() - 1);
  }

  CallId find(const SyncNote& note) const {
    const auto latest = latest_.find(note.event);
    Index row = latest == latest_.end() ? kNone : latest->second;
    // It is the latest, unless another thread or context has just recorded an event of the same number.
    for (int step = 0; row != kNone && step < kLookBack; ++step, row = recordings_[row].previous) {
      const Recording& it = recordings_[row];
      if (note.recording == 0 || it.number == 0 || it.number == note.recording) return it.call;
    }
    return kNone;
  }

 private:
  static constexpr int kLookBack = 64;

  struct Recording {
    std::uint32_t number;
    CallId call;
    Index previous;
  };

  std::unordered_map<std::uint32_t, Index> latest_;
  std::vector<Recording> recordings_;
};

void link_syncs(Draft& draft, const CallFinder& finder) {
  if (draft.notes.empty()) return;
  model::Process& process = draft.process;
  model::Calls& calls = process.calls;
  const Table<CallId, Index> note_of = notes_of_calls(draft, finder);
  EventHistory history;
  for (const CallId call : calls.ids()) {
    if (note_of[call] == kNone) continue;
    const SyncNote& note = draft.notes[note_of[call]];
    const ApiKind kind = process.api_kind(call);
    const bool names_stream = note.stream != kNone && (!note.context_only || kind == ApiKind::DeviceSync);
    if (acts_on_stream(kind) && names_stream) calls.stream[call] = note.stream;
    if (kind == ApiKind::EventRecord) history.add(note, call);
    if (!refers_to_event(kind)) continue;
    const CallId record = note.record != 0 ? finder.cause(note.record, calls.start[call]) : history.find(note);
    // Kineto has tied waits to later recordings of their event.
    if (record < call && process.api_kind(record) == ApiKind::EventRecord) calls.record[call] = record;
  }
}

}  // namespace

void link_records(Draft& draft) {
  {
    const CallFinder finder(draft.process.calls, draft.call_correlations);
    const std::vector<OpId> bodies = link_operations(draft, finder);
    link_syncs(draft, finder);
    draft.flaws.count(Flaw::NoLaunchCall, link_graph_bodies(draft.process, bodies));
  }
  draft.op_correlations = Table<OpId, Correlation>();
  draft.notes = std::vector<SyncNote>();
}

}  // namespace whywait::import
