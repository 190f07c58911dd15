#include "analyzer/analysis/replay/outliner.hpp"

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
  untraced_ = traced_ =
      replay.traced({{hull_of(first.issue, last.issue), hull_of(first.span, last.span)}}, Outlook::Expected);
  take_out_tracer(graph_, untraced_);
}

Outlines Outliner::unedited() const {
  if (rounds_.empty()) return {};
  Outlines outlines{.start = rounds_.front().issue.start,
                    .borders = std::vector<Time>(rounds_.size() + 1, rounds_.front().span.start),
                    .all = {contract(graph_, traced_, rounds_), contract(graph_, untraced_, rounds_)}};
  for (const StepId id : traced_.steps.ids()) {
    const Step& step = traced_.steps[id];
    Time& end = outlines.borders[round_of(graph_, traced_, rounds_, id) + 1];
    if (step.call != kNone) end = std::max(end, std::min(graph_.calls.end[step.call], traced_.stretch.span.end));
    if (step.kind == StepKind::Issue) end = std::max(end, traced_.work_of(id)->recorded.end);
  }
  for (std::size_t at = 1; at < outlines.borders.size(); ++at)
    outlines.borders[at] = std::max(outlines.borders[at], outlines.borders[at - 1]);
  return outlines;
}

Outline Outliner::outline(const Rewrite& rewrite) const {
  Program program = untraced_;
  rewrite(program);
  return contract(graph_, program, rounds_);
}

}  // namespace whywait::analysis
