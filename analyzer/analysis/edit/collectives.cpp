#include "analyzer/analysis/program/collectives.hpp"

#include "analyzer/analysis/device/buckets.hpp"
#include "analyzer/analysis/edit/edit.hpp"

namespace whywait::analysis {

void Edit::make_free(StepId call) {
  Step& lead_up = program_.steps[program_.steps[call].previous];
  if (lead_up.kind == StepKind::HostWork) lead_up.cost -= call_work(lead_up.cost, lead_up.caller);
  cap_cost(call, 0);
}

void Edit::bucket(std::span<const StepId> collectives) {
  const StepId kept = collectives.back();
  const bool packs = is_python(program_.steps[kept].caller.dialect);
  if (!write(kept, {packs ? Recipe::BucketTensors : Recipe::GroupCalls})) return;
  std::vector<BucketPiece> pieces;
  double bytes = 0;
  StepId freed{0};  // The calls between two collectives are found from both.
  for (const StepId id : collectives) {
    GpuWork& work = program_.works[program_.steps[id].work];
    work.route = Route::Bucketed;
    pieces.push_back({work.duration, bytes_of(graph_.process, work.op)});
    bytes += static_cast<double>(pieces.back().bytes.value_or(0));
    if (id == kept) continue;
    program_.bucketed.emplace_back(program_.steps[kept].work, work.op);
    for (const StepId call : steps_of_collective(program_, id)) {
      if (std::exchange(freed, std::max(freed, call)) < call) make_free(call);
    }
    erase(id);
  }
  program_.works[program_.steps[kept].work].duration = bucket_time(pieces);
  loosened_ = true;
  if (!packs) return;
  const auto count = static_cast<double>(collectives.size());
  const double copying = bytes / program_.gpu_of(*program_.work_of(kept)).device_copy_rate.at(program_.outlook);
  const LocalStreamId stream = program_.steps[kept].stream;
  insert_unseen_work(before(kept), stream, copying, program_.lags.call);
  insert_unseen_work(after(kept), stream, copying, count * DeviceModel::kBucketPiece.at(program_.outlook));
}

void Edit::move_collective(std::span<const StepId> steps, LocalStreamId from, LocalStreamId to) {
  for (const StepId id : steps) {
    if (program_.steps[id].stream == from) rehome(id, to);
  }
}

void Edit::wait_later(StepId collective, StepId user) {
  const LocalStreamId own = program_.steps[collective].stream;
  const LocalStreamId users = program_.steps[program_.next_issue(collective)].stream;
  const std::vector<StepId> steps = steps_of_collective(program_, collective);
  const bool by_option = is_python(program_.steps[collective].caller.dialect);
  if (!write(collective,
             {.recipe = by_option ? Recipe::AsyncCollective : Recipe::CollectiveOnStream, .stream = "side"}))
    return;
  program_.works[program_.steps[collective].work].route = Route::WaitedForLater;
  if (!by_option) {
    const LocalStreamId side = side_stream(collective, "side");
    const Spot first = before(steps.front());
    order(first, own, first, side, "ready");
    move_collective(steps, own, side);
    return order(after(steps.back()), side, before(user), own, "summed");
  }
  write(user, {Recipe::AwaitCollective, Where::Before});
  LocalStreamId side = own;
  StepId cursor = program_.steps[steps.front()].previous;
  if (own == users) {
    // PyTorch runs a blocking collective on the current stream, and any other on the process group's.
    const auto [row, fresh] = side_streams_.try_emplace({own, "process group"}, program_.streams.end_id());
    side = fresh ? add_stream(own, "process group") : row->second;
    fork_lanes(cursor, collective, own, {&side, 1});
    move_collective(steps, own, side);
  }
  for (const StepId id : steps) {
    if (id > collective && program_.steps[id].kind == StepKind::Wait && program_.steps[id].stream == users) erase(id);
  }
  append(cursor = collective, collective, {.kind = StepKind::Record, .stream = side});
  insert(before(user), {.kind = StepKind::Wait, .stream = users, .record = cursor});
  loosened_ = true;
}

void Edit::skip_gradient_sync(std::span<const StepId> steps) {
  const auto first = std::ranges::find_if(steps, [&](StepId id) { return issues_collective(program_, id); });
  if (first == steps.end() || !write(*first, {Recipe::NoGradientSync})) return;
  for (const StepId id : steps) {
    Step& step = program_.steps[id];
    step.remedies.add(Remedy::NoGradientSync);
    make_free(id);
    if (step.work == kNone) continue;
    program_.works[step.work].route = Route::Skipped;
    erase(id);
  }
}

void Edit::prefetch_parameters(std::span<const StepId> calls, StepId earlier, Recipe how) {
  if (!write(calls.front(), {how, Where::Once})) return;
  StepId cursor = program_.steps[earlier].previous;
  for (const StepId id : calls) {
    // The host work that leads up to a call may touch anything, so it stays and only its time moves.
    Step &step = program_.steps[id], &lead_up = program_.steps[step.previous];
    if (lead_up.kind == StepKind::HostWork)
      program_.steps[program_.host_work_before(earlier)].cost += std::exchange(lead_up.cost, 0);
    program_.unlink(id);
    program_.link_after(std::exchange(cursor, id), id);
    step.moved = true;
    step.remedies.add(Remedy::PrefetchedParameters);
    if (step.work != kNone) program_.works[step.work].route = Route::Prefetched;
  }
  loosened_ = true;
}

void Edit::spare_from(StepId kernel, Neighbour neighbour) {
  if (write(kernel, {neighbour == Neighbour::Copy ? Recipe::SpareFromCopies : Recipe::LeaveSms, Where::Ahead}))
    program_.works[program_.steps[kernel].work].speed_beside[neighbour] = 1;
}

}  // namespace whywait::analysis
