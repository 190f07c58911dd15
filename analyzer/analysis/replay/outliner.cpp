#include "analyzer/analysis/replay/outliner.hpp"

#include "analyzer/analysis/background.hpp"
#include "analyzer/analysis/replay/contraction.hpp"
#include "analyzer/analysis/replay/untrace.hpp"

namespace whywait::analysis {
namespace {

// Sizes count calls and operations. A job's first round is spent falling into step, so a few are worth more room.
constexpr Index kOutlinedSize = 24'000, kLargestOutlined = 120'000;
constexpr std::size_t kFewestOutlinedRounds = 5, kMostOutlinedRounds = 64;

std::span<const Stretch> last_rounds(const Graph& graph, std::span<const Stretch> steady) {
  std::size_t count = 0;
  for (; count < std::min(steady.size(), kMostOutlinedRounds); ++count) {
    const Index size = size_of(graph, {steady[steady.size() - 1 - count].issue.start, steady.back().issue.end});
    if (size > (count < kFewestOutlinedRounds ? kLargestOutlined : kOutlinedSize)) break;
  }
  return steady.last(count);
}

std::vector<Time> borders_of_rounds(const Graph& graph, const Program& traced, std::span<const Stretch> rounds) {
  std::vector<Time> borders(rounds.size() + 1, rounds.front().span.start);
  for (const StepId id : traced.steps.ids()) {
    const Step& step = traced.steps[id];
    Time& end = borders[round_of(graph, traced, rounds, id) + 1];
    if (step.call != kNone) end = std::max(end, std::min(graph.calls.end[step.call], traced.stretch.span.end));
    if (step.kind == StepKind::Issue) end = std::max(end, traced.work_of(id)->recorded.end);
  }
  for (std::size_t at = 1; at < borders.size(); ++at) borders[at] = std::max(borders[at], borders[at - 1]);
  return borders;
}

}  // namespace

bool exchanges_data(const Program& program) {
  return std::ranges::any_of(program.works,
                             [](const GpuWork& work) { return work.kind == model::OpKind::Collective; }) ||
         std::ranges::any_of(program.steps, [](const Step& step) { return step.kind == StepKind::Message; });
}

Outliner::Outliner(const Replay& replay) : graph_(replay.reader().graph) {
  if (std::ranges::any_of(replay.programs(), exchanges_data))
    rounds_ = last_rounds(graph_, replay.reader().window.steady);
  if (rounds_.empty()) return;
  const Stretch &first = rounds_.front(), &last = rounds_.back();
  Program program =
      replay.traced({{hull_of(first.issue, last.issue), hull_of(first.span, last.span)}}, Outlook::Expected);
  unedited_ = {.start = first.issue.start, .borders = borders_of_rounds(graph_, program, rounds_)};
  unedited_.all.push_back(contract(graph_, program, rounds_));
  take_out_tracer(graph_, program);
  unedited_.all.push_back(contract(graph_, program, rounds_));
  untraced_ = std::move(program);
}

std::future<Outline> Outliner::outline(const Rewrite& rewrite) const {
  Program program;
  rewrite(copy_for_editing(untraced_, program));
  return in_background(untraced_.steps.size(), [this, edited = std::move(program)]() mutable {
    const Program spent = std::move(edited);
    return contract(graph_, spent, rounds_);
  });
}

}  // namespace whywait::analysis
