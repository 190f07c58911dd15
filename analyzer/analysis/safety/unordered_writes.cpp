#include "analyzer/analysis/safety/unordered_writes.hpp"

#include <algorithm>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/safety/clashes.hpp"
#include "analyzer/analysis/safety/sharing_words.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kMostKinds = 200;

/// Without lines or sizes, which an edit changes.
std::string kind_of(const model::Process& process, OpId op) {
  const std::string name = op_name(process, op);
  return is_kernel(process.ops.kind[op]) ? name : name.substr(name.rfind(' ') + 1);
}

}  // namespace

std::optional<std::vector<UnorderedWrite>> find_unordered_writes(const Graph& graph, const Replay& replay) {
  if (!graph.process.buffers.recorded) return std::nullopt;
  std::vector<UnorderedWrite> found;
  std::set<std::pair<Likeness, Likeness>> seen;
  for (const std::vector<Program>* programs : {&replay.programs(), &replay.seams()}) {
    for (const Program& program : *programs) {
      const auto is_hidden = [](const GpuWork& work) { return work.op == kNone; };
      // Waits on values, semaphores and the like order work in ways that the trace does not show.
      const auto orders_unseen = [&](const GpuWork& work) {
        return is_hidden(work) &&
               graph.process.api_kind(program.steps[work.step].call) == model::ApiKind::HiddenStreamWork;
      };
      if (program.streams.size() < 2 || program.links_missing || std::ranges::any_of(program.works, orders_unseen))
        continue;
      const HappensBefore order(program, derive_orderings(program), Trust::Habits);
      if (!order.complete()) continue;
      const auto note = [&](const Touch& first, const Touch& second) {
        const StepName earlier = name_step(program, first.step, first.use),
                       later = name_step(program, second.step, second.use);
        if (earlier.call == kNone || later.call == kNone) return false;
        // Threads may take turns by a lock of their own, and then one's work has ended before the other issues its own.
        const bool in_turn = graph.calls.thread[earlier.call] != graph.calls.thread[later.call] &&
                             graph.ops.end[earlier.op] <= graph.calls.start[later.call] + kClockSlack;
        if (in_turn || clash_of(graph, program, first, second).kind < Clash::Kind::Race) return false;
        const auto [one, other] =
            std::minmax({likeness_of(graph, program, first.step), likeness_of(graph, program, second.step)});
        if (found.size() == kMostKinds || !seen.emplace(one, other).second) return true;
        const auto [a, b] = std::minmax({kind_of(graph.process, earlier.op), kind_of(graph.process, later.op)});
        found.push_back({format("{} and {}", a, b), word_race(graph, earlier, later)});
        return true;
      };
      visit_unordered(program, Touches(graph, program), order, {note});
    }
  }
  return found;
}

}  // namespace whywait::analysis
