#include <algorithm>
#include <numeric>

#include "analyzer/import/draft/steps.hpp"

namespace whywait::import {
namespace {

using StreamKey = Interner<3>::Key;

/// Completes the keys that notes give, which state no device, from those of the operations.
class StreamResolver {
 public:
  void add(const StreamKey& key) {
    by_context_.try_emplace(key[1], key);
    by_context_and_id_.try_emplace({key[1], key[2]}, key);
    const auto [entry, added] = by_id_.try_emplace(key[2], key);
    if (!added) entry->second = std::nullopt;
  }

  /// A parent may run nothing itself, and still order the work of its green contexts.
  void add_parent(std::int64_t parent, std::int64_t device) { parents_.try_emplace(parent, device); }

  /// Nothing for a stream of a context that ran no operation.
  std::optional<StreamKey> resolve(const StreamKey& key) const {
    const auto [device, context, id] = key;
    if (const auto exact = by_context_and_id_.find({context, id}); exact != by_context_and_id_.end()) {
      return exact->second;
    }
    if (context == kUnstated) {
      const auto only = by_id_.find(id);
      return only == by_id_.end() ? std::nullopt : only->second;
    }
    const auto sibling = by_context_.find(context);
    if (sibling == by_context_.end()) {
      const auto parent = parents_.find(context);
      if (parent == parents_.end() || id == kUnstated) return std::nullopt;
      return StreamKey{parent->second, context, id};
    }
    return id == kUnstated ? sibling->second : StreamKey{sibling->second[0], context, id};
  }

 private:
  std::map<std::int64_t, StreamKey> by_context_;
  std::map<std::pair<std::int64_t, std::int64_t>, StreamKey> by_context_and_id_;
  std::map<std::int64_t, std::optional<StreamKey>> by_id_;
  std::map<std::int64_t, std::int64_t> parents_;  // Their devices.
};

/// For each of the draft's stream keys, the complete key that it stands for.
Table<StreamId, std::optional<StreamKey>> complete_stream_keys(const Draft& draft) {
  Table<StreamId, std::optional<StreamKey>> complete(draft.stream_keys.size());
  std::vector<StreamKey> used;
  for (const StreamId stream : draft.process.ops.stream) {
    if (!complete[stream]) used.push_back(complete[stream].emplace(draft.stream_keys[stream]));
  }
  std::sort(used.begin(), used.end());
  StreamResolver resolver;
  for (const StreamKey& key : used) {
    resolver.add(key);
    if (const auto green = draft.green_contexts.find(key[1]); green != draft.green_contexts.end())
      resolver.add_parent(green->second.parent, key[0]);
  }
  // A stream that no record names, such as one of the driver's own, is left out.
  Table<StreamId, bool> named(complete.size());
  const auto resolve = [&](StreamId stream) {
    if (stream == kNone || named[stream]) return;
    named[stream] = true;
    if (!complete[stream]) complete[stream] = resolver.resolve(draft.stream_keys[stream]);
  };
  for (const StreamId stream : draft.process.calls.stream) resolve(stream);
  for (const SyncNote& note : draft.notes) resolve(note.stream);
  return complete;
}

void build_streams(Draft& draft) {
  model::Process& process = draft.process;
  const auto complete = complete_stream_keys(draft);
  std::map<StreamKey, StreamId> rows;
  for (const auto& key : complete) {
    if (key) rows.emplace(*key, kNone);
  }
  Interner<2> contexts;
  for (auto& [key, row] : rows) {
    const auto [device, context, id] = key;
    if (process.devices.empty() || process.devices.back().id != device) {
      process.devices.push_back(draft.device_facts[device]);
      process.devices.back().id = static_cast<int>(device);
    }
    // A source may list a green context's streams under its parent.
    const auto green = draft.green_contexts.find(context);
    const bool under_parent = green != draft.green_contexts.end() && !draft.stream_facts.contains({context, id});
    const StreamFacts& facts = draft.stream_facts[{under_parent ? green->second.parent : context, id}];
    row = process.streams.end_id();
    process.streams.push_back({id, facts.name, static_cast<Index>(process.devices.size() - 1),
                               contexts.intern({device, context}), facts.kind, facts.priority});
  }
  for (const auto& [key, row] : rows) {
    const auto green = draft.green_contexts.find(key[1]);
    if (green == draft.green_contexts.end() || draft.green_contexts.contains(green->second.parent)) continue;
    process.streams[row].parent = contexts.intern({key[0], green->second.parent});
    process.streams[row].sm_count = green->second.sm_count;
  }
  Table<StreamId, StreamId> renumbered;
  renumbered.reserve(complete.size());
  for (const auto& key : complete) renumbered.push_back(key ? rows[*key] : kNone);
  const auto renumber = [&](StreamId& stream) { stream = stream == kNone ? kNone : renumbered[stream]; };
  for (StreamId& stream : process.ops.stream) renumber(stream);
  for (StreamId& stream : process.calls.stream) renumber(stream);
  for (SyncNote& note : draft.notes) renumber(note.stream);
}

void build_threads(Draft& draft) {
  model::Process& process = draft.process;
  Table<ThreadId, bool> used(draft.thread_keys.size());
  for (const ThreadId thread : process.calls.thread) used[thread] = true;
  for (const model::Range& range : process.ranges) used[range.thread] = true;
  Table<ThreadId, bool> seen(used.size());
  for (const Scope& scope : draft.scopes) seen[scope.thread] = true;
  for (const model::HostSpan& span : process.host.spans) {
    seen[span.thread] = true;
    if (span.holder != kNone) seen[span.holder] = true;
  }
  std::map<std::pair<bool, std::int64_t>, ThreadId> in_order;
  for (const ThreadId thread : used.ids()) {
    if (used[thread] || seen[thread]) in_order[{!used[thread], draft.thread_keys[thread][0]}] = thread;
  }
  Table<ThreadId, ThreadId> renumbered(used.size(), kNone);
  for (const auto& [key, thread] : in_order) {
    const auto [is_bystander, id] = key;
    renumbered[thread] = process.threads.add({id, draft.thread_names[id]});
    process.host.bystanders += is_bystander;
  }
  std::erase_if(process.overheads, [&](const model::Overhead& it) { return it.thread != kNone && !used[it.thread]; });
  for (ThreadId& thread : process.calls.thread) thread = renumbered[thread];
  for (model::Range& range : process.ranges) range.thread = renumbered[range.thread];
  for (Scope& scope : draft.scopes) scope.thread = renumbered[scope.thread];
  for (model::HostSpan& span : process.host.spans) {
    span.thread = renumbered[span.thread];
    if (span.holder != kNone) span.holder = renumbered[span.holder];
  }
  for (model::Overhead& overhead : process.overheads) {
    if (overhead.thread != kNone) overhead.thread = renumbered[overhead.thread];
  }
}

void place_migrations(model::Process& process) {
  std::map<Index, Index> device_rows;
  for (Index row = 0; row < process.devices.size(); ++row) device_rows.emplace(process.devices[row].id, row);
  std::erase_if(process.migrations, [&](const model::Migration& it) { return !device_rows.contains(it.device); });
  for (model::Migration& migration : process.migrations) migration.device = device_rows[migration.device];
}

}  // namespace

void build_topology(Draft& draft) {
  build_streams(draft);
  build_threads(draft);
  place_migrations(draft.process);
}

}  // namespace whywait::import
