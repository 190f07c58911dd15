#include "analyzer/analysis/program/arguments.hpp"

#include <algorithm>
#include <bit>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/window/period.hpp"
#include "analyzer/model/signature.hpp"

namespace whywait::analysis {
namespace {

using model::Use;

bool was_passed_over(const Graph& graph, CallId call) { return (graph.calls.flags[call] & model::kNotLookedAt) != 0; }

/// A host that runs ahead issues the steady part's work long before that part begins.
IdRange<CallId> steady_calls(const Graph& graph, const Window& window) {
  Interval issued = window.steady_part().hull();
  for (const Stretch& stretch : window.steady) issued.start = std::min(issued.start, stretch.issue.start);
  return calls_in(graph.process, issued);
}

/// A copy's hash is of the data that it moves, which is no argument.
std::span<const std::uint32_t> value_hashes(const model::Process& process, OpId op) {
  return process.buffers.hashes_of(is_copy(process.ops.kind[op]) ? kNone : process.ops.given[op]);
}

bool is_whole_number(const model::Parameter& parameter) {
  const auto says = [&](std::string_view word) { return parameter.type.find(word) != std::string_view::npos; };
  return !parameter.is_struct && (says("int") || says("long") || says("short") || says("char") || says("bool"));
}

/// Equal where compare_arguments finds no difference.
std::uint64_t digest_of(const model::Process& process, OpId op) {
  std::uint64_t digest = 0;
  for (const std::uint32_t hash : value_hashes(process, op)) digest = scramble(digest + hash);
  for (const Use& use : uses_of(process, op)) digest = scramble(digest + use.address);
  return digest;
}

}  // namespace

const Use* side_of(const model::Process& process, OpId op, bool on_host) {
  const model::OpKind kind = process.ops.kind[op];
  const Use* side = nullptr;
  for (const Use& use : uses_of(process, op)) {
    if (is_kernel(kind) || is_host_side(kind, use) != on_host) continue;
    if (std::exchange(side, &use) != nullptr) return nullptr;
  }
  return side;
}

ArgumentChanges compare_arguments(const model::Process& process, OpId first, OpId second) {
  ArgumentChanges changes{.compared = true};
  if (process.ops.given[first] == process.ops.given[second]) return changes;
  const auto ours = value_hashes(process, first), theirs = value_hashes(process, second);
  for (std::size_t at = 0; at < std::max(ours.size(), theirs.size()); ++at) {
    if (at >= ours.size() || at >= theirs.size() || ours[at] != theirs[at]) changes.values |= ArgumentChanges::bit(at);
  }
  const auto these = uses_of(process, first), those = uses_of(process, second);
  // Both are in the order of their parameters.
  for (auto a = these.begin(), b = those.begin(); a != these.end() || b != those.end();) {
    const bool from_a = b == those.end() || (a != these.end() && a->parameter <= b->parameter);
    const bool from_b = a == these.end() || (b != those.end() && b->parameter <= a->parameter);
    if (!from_a || !from_b || a->address != b->address)
      changes.addresses |= ArgumentChanges::bit((from_a ? a : b)->parameter);
    a += from_a;
    b += from_b;
  }
  return changes;
}

std::vector<unsigned> frozen_changes(const GpuWork& work, Caller caller) {
  // A framework's capture keeps the arrays that it makes in place, and its snippet has static ones for the inputs.
  const std::uint64_t changed = work.arguments.values | (is_python(caller.dialect) ? 0 : work.arguments.addresses);
  std::vector<unsigned> parameters;
  for (unsigned parameter = 0; parameter <= ArgumentChanges::kLast && changed >> parameter != 0; ++parameter) {
    if ((changed & ArgumentChanges::bit(parameter)) != 0) parameters.push_back(parameter);
  }
  return parameters;
}

bool may_be_padding(const model::Process& process, OpId op, unsigned parameter) {
  const auto parameters = model::parameters_of(process.strings[process.ops.name[op]]);
  return parameters && parameter < parameters->size() && (*parameters)[parameter].is_struct;
}

bool takes_a_real(const model::Process& process, OpId op, std::uint64_t among) {
  if (among == 0 || !is_kernel(process.ops.kind[op])) return false;
  const auto parameters = model::parameters_of(process.strings[process.ops.name[op]]);
  for (std::size_t at = 0; parameters && at < parameters->size(); ++at) {
    const model::Parameter& parameter = (*parameters)[at];
    if ((among & ArgumentChanges::bit(at)) != 0 && !parameter.is_pointer && !is_whole_number(parameter)) return true;
  }
  return !parameters;
}

ArgumentHistory::ArgumentHistory(const Graph& graph, const Window& window, const Callers& callers)
    : graph_(graph), callers_(callers) {
  if (!graph.process.buffers.recorded) return;
  bool open = false;
  double ops = 0, ops_looked_at = 0;
  for (const CallId call : steady_calls(graph, window)) {
    if (graph.order.ops_of(call).empty()) continue;
    const bool looked = !was_passed_over(graph, call);
    if (looked && !open) bursts_.push_back({call, call});
    if (looked) bursts_.back().last = call + 1;
    open = looked;
    for (const OpId op : graph.order.ops_of(call)) {
      ++ops;
      ops_looked_at += looked;
      History& history = histories_[kind_of(op)];
      (graph.ops.given[op] != kNone ? history.seen : history.missed) = true;
      const Use* target = graph.ops.kind[op] == model::OpKind::H2D ? side_of(graph.process, op, false) : nullptr;
      history.fills_new_block |= target != nullptr && target->first;
    }
  }
  share_looked_at_ = ratio(ops_looked_at, ops).value_or(1);
  if (ops_looked_at == ops) bursts_.clear();
  follow_iterations(window);
  follow_the_rest(window);
  find_uploads_again();
}

ArgumentHistory::Kind ArgumentHistory::kind_of(OpId op) const {
  return {model::key_part(callers_.site_of(graph_.ops.call[op], op)), static_cast<int>(graph_.ops.kind[op]),
          graph_.ops.name[op]};
}

void ArgumentHistory::follow_iterations(const Window& window) {
  for (const Stretch& iteration : window.iterations) {
    for (const CallId call : calls_in(graph_.process, iteration.issue)) {
      for (const OpId op : graph_.order.ops_of(call)) {
        History& history = histories_[kind_of(op)];
        if (std::exchange(history.latest, &iteration) != &iteration) history.places = 0;
        const std::size_t place = history.places++;
        if (graph_.ops.given[op] == kNone) continue;
        if (history.first.size() <= place) history.first.resize(place + 1, kNone);
        OpId& first = history.first[place];
        first == kNone ? void(first = op) : history.changes.add(compare_arguments(graph_.process, first, op));
      }
    }
  }
}

void ArgumentHistory::follow_the_rest(const Window& window) {
  if (window.iterations.empty()) return;
  // A few of a line's odd launches show which arguments are odd.
  constexpr std::size_t kMostOddLaunches = 8;
  const IdRange<CallId> loop =
      calls_in(graph_.process, {window.iterations.front().issue.start, window.iterations.back().issue.end});
  std::map<Kind, std::pair<std::set<std::uint64_t>, std::size_t>> known;
  for (const OpId op : graph_.ops.ids()) {
    const CallId call = graph_.ops.call[op];
    if (graph_.ops.given[op] == kNone || loop.contains(call)) continue;
    const Kind kind = kind_of(op);
    if (histories_.find(kind) == nullptr) continue;
    History& history = histories_[kind];
    auto& [digests, odd] = known[kind];
    if (digests.empty()) {
      std::erase(history.first, OpId(kNone));
      for (const OpId usual : history.first) digests.insert(digest_of(graph_.process, usual));
    }
    if (history.first.empty() || digests.contains(digest_of(graph_.process, op)) || ++odd > kMostOddLaunches) continue;
    std::vector<ArgumentChanges> changes;
    for (const OpId usual : history.first) changes.push_back(compare_arguments(graph_.process, usual, op));
    ArgumentChanges least = std::ranges::min(
        changes, {}, [](const ArgumentChanges& some) { return std::popcount(some.values | some.addresses); });
    least.compared = false;  // That takes two iterations of the loop.
    history.changes.add(least);
  }
}

void ArgumentHistory::find_uploads_again() {
  std::map<std::uint64_t, std::uint64_t> later;  // Disjoint sources: each one's end, by its start.
  for (const CallId call : graph_.calls.ids().reversed()) {
    for (const OpId op : graph_.order.ops_of(call)) {
      if (graph_.ops.kind[op] != model::OpKind::H2D) continue;
      const Use* source = side_of(graph_.process, op, true);
      if (source == nullptr) return;
      std::uint64_t start = source->address, end = start + source->bytes;
      auto other = later.upper_bound(start);
      if (other != later.begin() && std::prev(other)->second > start) --other;
      if (other == later.end() || other->first >= end) last_uploads_.insert(op);
      for (; other != later.end() && other->first < end; other = later.erase(other)) {
        start = std::min(start, other->first);
        end = std::max(end, other->second);
      }
      later[start] = end;
    }
  }
}

void ArgumentHistory::describe(GpuWork& work) const {
  if (!graph_.process.buffers.recorded || work.op == kNone || graph_.ops.call[work.op] == kNone) return;
  const History* found = histories_.find(kind_of(work.op));
  const History none, &history = found == nullptr ? none : *found;
  const bool elsewhere = history.seen && was_passed_over(graph_, graph_.ops.call[work.op]);
  work.sight = graph_.ops.given[work.op] != kNone ? Sight::Seen : elsewhere ? Sight::Elsewhere : Sight::Unknown;
  work.arguments = history.changes;
  work.arguments.missed = history.missed;
  work.fills_new_block = history.fills_new_block;
  work.uploaded_again = !last_uploads_.contains(work.op);
}

}  // namespace whywait::analysis
