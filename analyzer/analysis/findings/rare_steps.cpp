#include "analyzer/analysis/findings/rare_steps.hpp"

#include <algorithm>
#include <map>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

// Shares of the slow iterations that have a thing, and of the usual ones.
constexpr double kTypicalOfSlow = 0.6, kRareInUsual = 0.05;
constexpr std::size_t kThingsNamed = 3, kMostSlowCompared = 128;
constexpr double kMuchLarger = 2;

/// A call of one line, a kernel or a range.
struct Thing {
  std::array<double, 2> iterations{}, size{};  // In the usual ones, and in the slow.
  std::size_t last_seen = SIZE_MAX;
  Time longest = -1;  // In a slow one.
  CallId call = kNone;
  model::StringId range = 0;
};
using Things = std::map<std::pair<std::uint64_t, model::StringId>, Thing>;

double size_of_work(const Graph& graph, OpId op) {
  if (op == kNone) return 0;
  const Index launch = graph.ops.launch[op];
  return launch == kNone ? static_cast<double>(graph.ops.bytes[op]) : count_threads(graph.process.launches[launch]);
}

void count_things(const Graph& graph, const Stretch& iteration, std::size_t row, bool is_slow, Things& things) {
  const auto note = [&](Thing& thing, Time length) {
    thing.iterations[is_slow] += std::exchange(thing.last_seen, row) != row;
    return is_slow && length > thing.longest && (thing.longest = length) >= 0;
  };
  for (const CallId call : calls_in(graph.process, iteration.issue)) {
    const OpId op = graph.order.op_of(call);
    const bool launches = op != kNone && is_kernel(graph.ops.kind[op]);
    // A launch's stack may not have been taken.
    Thing& thing = things[launches ? std::pair(std::uint64_t{0}, graph.ops.name[op])
                                   : std::pair(site_key(graph.process, call) + 1, model::StringId{0})];
    thing.size[is_slow] = std::max(thing.size[is_slow], size_of_work(graph, op));
    if (note(thing, op == kNone ? graph.calls.duration(call) : graph.ops.duration(op))) thing.call = call;
  }
  const std::vector<model::Range>& ranges = graph.process.ranges;
  auto range = std::partition_point(ranges.begin(), ranges.end(),
                                    [&](const model::Range& one) { return one.start < iteration.issue.start; });
  for (; range != ranges.end() && range->start < iteration.issue.end; ++range) {
    Thing& thing = things[{UINT64_MAX, range->name}];
    if (range->names_work && note(thing, range->end - range->start)) thing.range = range->name;
  }
}

std::string name_thing(const Graph& graph, const Thing& thing) {
  if (thing.call == kNone) return format("the range \"{}\"", shortened(graph.process.strings[thing.range]));
  const OpId op = graph.order.op_of(thing.call);
  if (op == kNone) return describe_call(graph.process, thing.call);
  return (thing.iterations[0] > 0 && thing.size[1] >= kMuchLarger * thing.size[0] && thing.size[0] > 0 ? "a larger "
          : is_kernel(graph.ops.kind[op])                                                              ? ""
                                                                                                       : "a ") +
         describe_op(graph.process, op);
}

/// The distance that most of them keep, or 0.
std::size_t period_of(std::span<const std::size_t> rows) {
  if (rows.size() < 3) return 0;
  std::vector<std::size_t> distances(rows.size() - 1);
  for (std::size_t at = 1; at < rows.size(); ++at) distances[at - 1] = rows[at] - rows[at - 1];
  const std::size_t usual = median(distances);
  const auto kept = static_cast<double>(std::ranges::count(distances, usual));
  return usual > 1 && kept >= kTypicalOfSlow * static_cast<double>(distances.size()) ? usual : 0;
}

}  // namespace

std::optional<Statement> name_what_is_rare(const Graph& graph, const Window& window, std::span<const std::size_t> slow,
                                           std::span<const std::size_t> usual) {
  // Beside a real stall, the jitter of other iterations is nothing.
  std::vector<std::size_t> stalled(slow.begin(), slow.end());
  const auto length = [&](std::size_t row) { return static_cast<double>(window.iterations[row].span.length()); };
  const double base = usual.empty() ? 0 : length(usual[usual.size() / 2]);
  double excess = 0, weighted = 0;
  for (const std::size_t row : slow)
    excess += length(row) - base, weighted += (length(row) - base) * (length(row) - base);
  std::erase_if(stalled, [&](std::size_t row) { return 4 * (length(row) - base) < share_of(weighted, excess); });
  const bool only_slowest = stalled.size() < slow.size();
  const std::size_t period = period_of(stalled);
  stalled.resize(std::min(stalled.size(), kMostSlowCompared));

  Things things;
  for (const std::size_t row : usual) count_things(graph, window.iterations[row], row, false, things);
  for (const std::size_t row : stalled) count_things(graph, window.iterations[row], row, true, things);
  std::vector<Thing> rare;
  for (const auto& [key, thing] : things) {
    const bool is_new = thing.iterations[0] <= kRareInUsual * static_cast<double>(usual.size());
    const bool is_larger = thing.size[1] > 0 && thing.size[1] >= kMuchLarger * thing.size[0];
    if (thing.longest >= 0 && thing.iterations[1] >= kTypicalOfSlow * static_cast<double>(stalled.size()) &&
        (is_new || is_larger))
      rare.push_back(thing);
  }
  std::ranges::stable_sort(rare, std::greater(), &Thing::longest);

  const std::string who = std::string(only_slowest          ? "the slowest "
                                      : stalled.size() == 1 ? "it "
                                                            : "they ") +
                          (stalled.size() == 1 ? "has" : "have");
  std::string text = period == 0 ? "" : format("One comes every {} iterations.", period);
  const std::string names =
      list_text(rare.size(), kThingsNamed, [&](std::size_t at) { return name_thing(graph, rare[at]); });
  if (!rare.empty()) text += format("{}Unlike the others, {} {}", text.empty() ? "" : " ", who, names);
  if (text.empty()) return std::nullopt;
  return Statement{text + (rare.empty() ? " They make the same CUDA calls as the others." : ".")};
}

}  // namespace whywait::analysis
