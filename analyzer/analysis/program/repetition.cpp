#include "analyzer/analysis/program/repetition.hpp"

#include <map>
#include <utility>

#include "analyzer/analysis/window/period.hpp"
#include "analyzer/model/interner.hpp"

namespace whywait::analysis {

std::uint64_t signature_of(const Graph& graph, const Program& program, std::span<const StepId> steps) {
  std::uint64_t key = 0;
  for (const StepId id : steps) {
    if (program.steps[id].kind != StepKind::Issue) continue;
    const OpId op = program.work_of(id)->op;
    key = scramble(scramble(key + graph.ops.name[op]) + graph.ops.launch[op]) + graph.ops.bytes[op];
  }
  return key;
}

Repetition::Repetition(const Graph& graph, const Window& window) : ops_(graph.ops) {
  constexpr std::size_t kFewestWholeIterations = 3;
  struct Sizes {
    std::optional<std::uint64_t> first, sum;  // `sum` is of the iteration at hand.
  };
  model::KeyedRows<2, Sizes> by_kind;
  const auto sizes_of = [&](OpId op) -> Sizes& { return by_kind[{static_cast<int>(ops_.kind[op]), ops_.name[op]}]; };
  const auto size_of = [&](OpId op) {
    return scramble(is_kernel(ops_.kind[op]) ? ops_.launch[op] + std::uint64_t{1} : ops_.bytes[op] + 1);
  };
  const auto compare = [&](OpId op, std::uint64_t size) {
    std::optional<std::uint64_t>& first = sizes_of(op).first;
    if (!first) first = size;
    if (first != size) changing_.insert(kind_of(op));
  };
  const auto for_each_op = [&](const Stretch& iteration, auto visit) {
    for (const CallId call : calls_in(graph.process, iteration.issue))
      std::ranges::for_each(graph.order.ops_of(call), visit);
  };
  // Recording may begin or end inside an iteration, which then has only some of its neighbour's operations.
  const auto is_part_of = [&](const Stretch& edge, const Stretch& neighbour) {
    std::map<std::pair<Kind, std::uint64_t>, std::int64_t> surplus;
    for_each_op(neighbour, [&](OpId op) { ++surplus[{kind_of(op), size_of(op)}]; });
    for_each_op(edge, [&](OpId op) { --surplus[{kind_of(op), size_of(op)}]; });
    return std::ranges::all_of(surplus, [](const auto& row) { return row.second >= 0; });
  };
  std::span<const Stretch> whole = window.iterations;
  if (whole.size() > kFewestWholeIterations && is_part_of(whole[0], whole[1])) whole = whole.subspan(1);
  if (whole.size() > kFewestWholeIterations && is_part_of(whole.back(), whole[whole.size() - 2]))
    whole = whole.first(whole.size() - 1);
  std::vector<OpId> examples;  // One of each kind.
  for (const Stretch& iteration : whole) {
    examples.clear();
    for_each_op(iteration, [&](OpId op) {
      std::optional<std::uint64_t>& sum = sizes_of(op).sum;
      if (!sum) examples.push_back(op);
      sum = sum.value_or(0) + size_of(op);
    });
    for (const OpId op : examples) compare(op, std::exchange(sizes_of(op).sum, std::nullopt).value_or(0));
  }
  if (!window.iterations.empty() || is_one_step(graph, window)) return;
  for (const CallId call : calls_in(graph.process, window.steady_part().hull())) {
    for (const OpId op : graph.order.ops_of(call)) compare(op, size_of(op));
  }
}

}  // namespace whywait::analysis
