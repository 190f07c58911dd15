#include "analyzer/analysis/safety/unordered_writes.hpp"

#include <algorithm>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/safety/clashes.hpp"
#include "analyzer/analysis/safety/pool_calls.hpp"
#include "analyzer/analysis/safety/sharing_words.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kMostKinds = 200;

/// Without lines or sizes, which an edit changes.
std::string kind_of(const model::Process& process, StepName step) {
  if (step.op == kNone) return process.api_name(step.call);
  const std::string name = op_name(process, step.op);
  return is_kernel(process.ops.kind[step.op]) ? name : name.substr(name.rfind(' ') + 1);
}

/// Whether the second's thread may have learnt that the first had ended, through a lock or flag that no trace shows:
/// from the thread that issued it, from one that waited for it, or from a callback behind it.
bool may_have_been_told(const Graph& graph, const Program& program, const HappensBefore& order, StepId first,
                        StepId second) {
  const Step& later = program.steps[second];
  const OpId op = program.work_of(first)->op;
  if (op != kNone && graph.ops.end[op] > graph.calls.start[later.call] + kClockSlack) return false;
  if (program.steps[first].thread != later.thread) return true;
  for (StepId id = first; id != second; id = program.steps[id].later) {
    const Step& step = program.steps[id];
    const bool tells =
        step.kind == StepKind::Callback || (step.kind == StepKind::HostWork && step.thread != later.thread);
    if (tells && order.holds(first, id)) return true;
  }
  return false;
}

}  // namespace

std::optional<std::vector<UnorderedWrite>> find_unordered_writes(const Graph& graph, const Replay& replay) {
  if (!graph.process.buffers.recorded) return std::nullopt;
  std::vector<UnorderedWrite> found;
  std::set<std::pair<Likeness, Likeness>> seen;
  for (const std::vector<Program>* programs : {&replay.programs(), &replay.seams()}) {
    for (const Program& recorded : *programs) {
      const std::optional<Program> pooled = with_pool_work(graph, recorded);
      const Program& program = pooled ? *pooled : recorded;
      // Waits on values, semaphores and the like order work in ways that the trace does not show.
      const auto orders_unseen = [&](const GpuWork& work) {
        return work.op == kNone &&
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
        if (clash_of(graph, program, first, second).kind < Clash::Kind::Race ||
            may_have_been_told(graph, program, order, first.step, second.step))
          return false;
        const auto [one, other] =
            std::minmax({likeness_of(graph, program, first.step), likeness_of(graph, program, second.step)});
        if (found.size() == kMostKinds || !seen.emplace(one, other).second) return true;
        const auto [a, b] = std::minmax({kind_of(graph.process, earlier), kind_of(graph.process, later)});
        found.push_back({format("{} and {}", a, b), word_race(graph, earlier, later)});
        return true;
      };
      visit_unordered(program, Touches(graph, program), order, {note});
    }
  }
  return found;
}

}  // namespace whywait::analysis
