#include "analyzer/analysis/edit/edit.hpp"
#include "analyzer/analysis/program/collectives.hpp"

namespace whywait::analysis {

void Edit::add_edges(StepId& cursor, StepId kernel) {
  constexpr double kLeastEdges = 0.02;
  GpuWork& interior = program_.works[program_.steps[kernel].work];
  const double share = std::max(kLeastEdges, interior.last_wave);
  GpuWork edges = interior;
  interior.route = Route::Interior;
  interior.duration *= 1 - kLeastEdges;
  edges.duration *= share;
  edges.shape.waves = 1;
  edges.last_wave = 1;
  edges.anchored = edges.release = 0;
  edges.behind = edges.needed_by = kNone;
  append(cursor, kernel,
         {.kind = StepKind::Issue, .moved = true, .stream = edges.stream, .cost = program_.steps[kernel].cost});
  edges.step = cursor;
  program_.steps[cursor].work = program_.works.add(edges);
}

void Edit::start_interior_before(StepId message, std::span<const StepId> arrivals, StepId kernel) {
  if (!write(kernel, {Recipe::LaunchEdges})) return;
  const LocalStreamId origin = program_.steps[kernel].stream, side = side_stream(kernel, "side");
  for (const StepId id : arrivals) program_.works[program_.steps[id].work].route = Route::Halo;
  Change early = naming(kernel, origin, Recipe::LaunchInterior, Where::Before);
  early.other_call = program_.steps[kernel].call;
  write(message, early);
  write(kernel, naming(kernel, origin, Recipe::JoinInterior, Where::After));
  declare(kernel, "edge");
  StepId cursor = program_.steps[message].previous;
  StepId edges = program_.steps[kernel].previous;
  add_edges(edges, kernel);
  program_.unlink(kernel);
  fork_lanes(cursor, kernel, origin, {&side, 1});
  program_.link_after(cursor, kernel);
  rehome(kernel, side);
  join_lanes(edges, kernel, origin, {&side, 1});
}

void Edit::finish_interior_beside(StepId kernel, StepId exchange) {
  const LocalStreamId origin = program_.steps[kernel].stream;
  Change twice = naming(kernel, origin, Recipe::EdgesThenInterior, Where::Instead);
  twice.event = "edges_done";
  if (!may(exchange, Recipe::CollectiveOnStream) || !write(kernel, twice)) return;
  declare(kernel, twice.event);
  const LocalStreamId side = side_stream(kernel, "side");
  const std::vector<StepId> steps = steps_of_collective(program_, exchange);
  StepId cursor = program_.steps[kernel].previous;
  add_edges(cursor, kernel);
  append(cursor, kernel, {.kind = StepKind::Record, .stream = origin});
  wait(before(steps.front()), side, cursor, twice.event);
  write(exchange, {.recipe = Recipe::CollectiveOnStream, .stream = "side"});
  program_.works[program_.steps[exchange].work].route = Route::Halo;
  move_collective(steps, origin, side);
  order(after(steps.back()), side, after(steps.back()), origin, "exchanged");
}

}  // namespace whywait::analysis
