#include <algorithm>

#include "analyzer/analysis/edit/edit.hpp"
#include "analyzer/analysis/program/repetition.hpp"

namespace whywait::analysis {

using model::OpKind;

void Edit::reorder(std::span<const StepId> calls) {
  const auto allowed = [&](StepId call) { return may(call, Recipe::BreadthFirst); };
  if (!std::all_of(calls.begin(), calls.end(), allowed)) return;
  std::vector<StepId> host_work;
  for (const StepId call : calls) host_work.push_back(program_.steps[call].previous);
  for (const StepId call : calls) program_.unlink(call);
  StepId cursor = kNone, reached{0};
  for (std::size_t at = 0; at < calls.size(); ++at) {
    write(calls[at], {Recipe::BreadthFirst});
    if (host_work[at] >= reached) cursor = reached = host_work[at];
    program_.link_after(cursor, calls[at]);
    program_.steps[calls[at]].moved = true;
    cursor = calls[at];
  }
}

void Edit::move_after(StepId id, StepId later) {
  std::vector<StepId> moving;
  for (StepId step = id; step != later && step != kNone; step = program_.steps[step].next) {
    if (program_.steps[step].stream == program_.steps[id].stream) moving.push_back(step);
  }
  const auto allowed = [&](StepId step) { return may(step, Recipe::MoveLater); };
  if (!std::all_of(moving.begin(), moving.end(), allowed)) return;
  write(id, {.recipe = Recipe::MoveLater, .other_call = program_.steps[later].call});
  StepId cursor = program_.statement_end(later);
  for (const StepId step : moving) {
    program_.unlink(step);
    program_.link_after(std::exchange(cursor, step), step);
    program_.steps[step].moved = loosened_ = true;
  }
}

void Edit::arrange_pieces(std::span<const StepId> copies) {
  std::array<bool, 2> adjoin{true, true};  // The sources, and the destinations.
  for (std::size_t at = 1; at < copies.size(); ++at) {
    const auto last = uses_of(graph_.process, program_.work_of(copies[at - 1])->op);
    const auto next = uses_of(graph_.process, program_.work_of(copies[at])->op);
    if (last.size() != 2 || next.size() != 2) return;
    for (const std::size_t side : {0, 1})
      adjoin[side] &= last[side].exact && last[side].buffer == next[side].buffer &&
                      last[side].address + last[side].bytes == next[side].address;
  }
  for (const StepId copy : copies) {
    GpuWork& work = program_.works[program_.steps[copy].work];
    work.beside_others = adjoin[0] && adjoin[1];
    if (work.kind != OpKind::H2D || adjoin[0]) continue;
    write(copy, {Recipe::PackingBuffer, Where::Ahead});
    write(copy, {Recipe::PackPiece, Where::Instead});
  }
}

void Edit::merge(std::span<const StepId> copies) {
  const OpKind kind = program_.work_of(copies.front())->kind;
  const Recipe recipe = kind == OpKind::H2D   ? Recipe::MergeUploads
                        : kind == OpKind::D2H ? Recipe::MergeDownloads
                                              : Recipe::MergeDeviceCopies;
  const auto allowed = [&](StepId copy) { return may(copy, recipe); };
  if (!std::all_of(copies.begin(), copies.end(), allowed)) return;
  // The host work between downloads may read each as it arrives, and that between uploads may fill each.
  const StepId kept = kind == OpKind::D2H ? copies.front() : copies.back();
  arrange_pieces(copies);
  for (const StepId copy : copies) write(copy, naming(copy, program_.steps[copy].stream, recipe, Where::Instead));
  GpuWork& whole = program_.works[program_.steps[kept].work];
  const double packing_rate = program_.gpu_of(whole).link(kind).pageable_rate.at(program_.outlook);
  const double link_rate = program_.gpu_of(whole).link(kind).pinned_rate.at(program_.outlook);
  const StepId end = program_.steps[kind == OpKind::D2H ? program_.statement_end(copies.back()) : copies.back()].next;
  StepId owner = kNone;
  for (StepId id = copies.front(); id != end; id = program_.steps[id].next) {
    Step& step = program_.steps[id];
    if (step.kind == StepKind::HostWork) {
      step.cost -= call_work(step.cost, step.caller);
    } else if (step.kind == StepKind::Glue) {
      if (owner != kept) step.cost = 0;
    } else {
      if (step.kind == StepKind::Issue) owner = id;
      if (owner == kept) continue;
      if (const GpuWork* piece = program_.work_of(id)) {
        // Pinned pieces may lie side by side already; others have to be packed.
        const bool packed = piece->pageable() || program_.outlook == Outlook::Poor;
        whole.duration += static_cast<double>(piece->bytes) / (packed ? packing_rate : link_rate);
        whole.bytes += piece->bytes;
      }
      erase(id);
    }
  }
  loosened_ = true;
}

void Edit::pass_changes_in_memory(std::span<const StepId> issues, LocalStreamId stream) {
  std::vector<OpId>& first = first_launches_[signature_of(graph_, program_, issues)];
  bool passes = false;
  for (std::size_t at = 0; at < issues.size(); ++at) {
    GpuWork& work = program_.works[program_.steps[issues[at]].work];
    // One iteration may launch the graph several times.
    if (first.size() == at) first.push_back(work.op);
    if (work.sight == Sight::Seen && first[at] != work.op && graph_.ops.given[first[at]] != kNone)
      work.arguments.add(compare_arguments(graph_.process, first[at], work.op));
    const Caller caller = program_.steps[issues[at]].caller;
    if (!is_kernel(work.kind) || !caller.is_direct()) continue;
    for (const unsigned parameter : frozen_changes(work, caller)) {
      passes = true;
      if (log_ == nullptr) break;
      Change change{.recipe = Recipe::ArgumentInMemory,
                    .where = Where::Ahead,
                    .other_call = program_.steps[issues[at]].call,
                    .number = static_cast<int>(parameter) + 1};
      write(issues[at], change);
    }
  }
  if (!passes) return;
  write(issues.front(), naming(issues.front(), stream, Recipe::UpdateArgument, Where::Before));
  program_.steps[program_.steps[issues.front()].previous].cost += program_.lags.call;
}

void Edit::capture(std::span<const StepId> steps) {
  std::vector<StepId> issues;
  std::copy_if(steps.begin(), steps.end(), std::back_inserter(issues),
               [&](StepId id) { return program_.steps[id].work != kNone; });
  const auto on_legacy =
      std::find_if(issues.begin(), issues.end(), [&](StepId id) { return program_.on_legacy_stream(id); });
  const LocalStreamId origin = program_.steps[on_legacy == issues.end() ? issues.front() : *on_legacy].stream;
  const bool several =
      std::any_of(issues.begin(), issues.end(), [&](StepId id) { return program_.steps[id].stream != origin; });
  // The legacy stream's implicit waits cannot be captured. One chain keeps them all.
  const bool implicit = on_legacy != issues.end() && std::any_of(issues.begin(), issues.end(), [&](StepId id) {
                          return program_.streams[program_.steps[id].stream].kind == model::StreamKind::Blocking;
                        });
  const bool branches = several && !implicit;
  const Recipe recipe = branches ? Recipe::CaptureBranches : Recipe::Capture;
  if (!std::all_of(issues.begin(), issues.end(), [&](StepId id) { return may(id, recipe); })) return;
  const CallId last_call = program_.steps[issues.back()].call;
  graphs_.emplace(program_.steps[issues.front()].site, program_.steps[issues.back()].site);
  if (graphs_.size() > 1) write(issues.front(), {Recipe::NamesPerGraph, Where::Once});
  pass_changes_in_memory(issues, origin);
  const auto rounds = std::ranges::count_if(steps, [&](StepId id) { return program_.steps[id].opens_iteration; });
  const auto at_first_line = [&](StepId id) { return program_.steps[id].site == program_.steps[issues.front()].site; };
  // One that only joins an iteration's end to the next one's start does not come round to its first line.
  if (rounds > 0 && std::ranges::count_if(issues, at_first_line) > rounds)
    write(issues.front(),
          {.recipe = Recipe::RoundsInGraph, .where = Where::Ahead, .number = static_cast<int>(rounds) + 1});
  write(issues.front(), {.recipe = recipe, .where = Where::Ahead, .other_call = last_call});
  if (rounds == 0 && program_.steps[issues.front()].caller.is_direct() && std::ranges::all_of(issues, at_first_line) &&
      signature_of(graph_, program_, {&issues.front(), 1}) == signature_of(graph_, program_, {&issues.back(), 1}))
    write(issues.front(), {Recipe::ForTheirLoop});
  Change launch = naming(issues.front(), origin, Recipe::LaunchGraph, Where::Instead);
  launch.other_call = last_call;
  write(issues.front(), launch);

  const Outlook outlook = program_.outlook;
  double ahead = DeviceModel::kGraphLaunch.at(outlook);
  for (const StepId id : steps) {
    Step& step = program_.steps[id];
    step.graph = InGraph::Captured;
    // Host work that is more than the making of calls still has to be done, and now before the launch.
    if (step.kind == StepKind::HostWork) ahead += step.cost - call_work(step.cost, step.caller);
    step.wait_captured = step.waits();
    step.dropped |= step.wait_captured;
    stop_waiting(id);
    cap_cost(id, 0);
    step.wake = 0;
    if (implicit && step.stream != kNone && step.stream != origin) rehome(id, origin);
    if (step.work == kNone) continue;
    program_.works[step.work].queue = kNone;
    step.cost = DeviceModel::node_launch(program_.works[step.work].kind, outlook);
  }
  program_.steps[program_.steps[steps.front()].previous].cost += ahead;
}

}  // namespace whywait::analysis
