#include "analyzer/analysis/window/phases.hpp"

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/window/startup.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/interner.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr double kSettingUp = 0.1;     // Of a piece's time, spent on loading code that no later piece needs to.
constexpr double kMinorWork = 0.25;    // Of the judged piece's kernel time.
constexpr double kWarmUp = 0.35;       // Of the judged piece's work.
constexpr double kAboutAsMuch = 0.85;  // Of like pieces the last is judged: it is warm, and often the improved one.
constexpr Time kOwnPhase = 1'000'000;  // A shorter time between two pieces counts towards one that is not judged.

bool compiles(const Graph& graph, Interval issue) {
  const double loading = time_in_calls(graph, Cause::ModuleLoad, issue);
  // The compiler itself runs outside CUDA, so the loading may be a small share of a long time.
  const double much = std::min(kSettingUp * static_cast<double>(issue.length()), amount_issued(graph, issue).kernel_ns);
  return loading > std::max<double>(kOwnPhase, much);
}

/// By its shares of the operations and of the kernels' time, which vary little from run to run.
std::size_t weightiest(const Graph& graph, const std::vector<Piece>& pieces) {
  Amount all;
  for (const Piece& piece : pieces) all.operations += piece.amount.operations, all.kernel_ns += piece.amount.kernel_ns;
  std::vector<double> weights;
  for (const Piece& piece : pieces) {
    const bool marked = piece.kind == Phase::Kind::Loop && !piece.loop.name.empty();
    const bool prepares =
        piece.amount.kernel_ns == 0 || (piece.kind != Phase::Kind::Loop && compiles(graph, piece.issue));
    weights.push_back(
        (share_of(piece.amount.operations, all.operations) + share_of(piece.amount.kernel_ns, all.kernel_ns)) *
        (marked     ? 2
         : prepares ? 0.1
                    : 1));
  }
  const double most = *std::max_element(weights.begin(), weights.end());
  return weights.rend() - 1 -
         std::find_if(weights.rbegin(), weights.rend(), [&](double weight) { return weight >= kAboutAsMuch * most; });
}

std::string main_kernel(const Graph& graph, Interval issue) {
  model::KeyedRows<1, std::pair<Time, model::StringId>> times;
  for (const CallId call : calls_in(graph.process, issue)) {
    for (const OpId op : graph.order.ops_of(call)) {
      if (!is_kernel(graph.ops.kind[op])) continue;
      auto& [time, name] = times[{graph.ops.name[op]}];
      time = std::min(model::kMaxTime, time + graph.ops.duration(op) + 1);
      name = graph.ops.name[op];
    }
  }
  if (times.values().empty()) return "";
  const auto longest_first = [](const auto& row) { return std::pair(-row.first, row.second); };
  return short_kernel_name(graph.process.strings[std::ranges::min(times.values(), {}, longest_first).second]);
}

/// The user's own range around the calls that issue its work, unless that also holds the work beside it.
std::string range_around(const Graph& graph, Interval issue, Interval neighbours) {
  CallId first = kNone, last = kNone;
  for (const CallId call : calls_in(graph.process, issue)) {
    if (graph.order.op_of(call) != kNone) first = std::min(first, call), last = call;
  }
  if (first == kNone) return "";
  const auto around = [&](Time from, Time to) {
    return enclosing_range(graph.process, graph.calls.thread[first], {from, to});
  };
  const Time from = graph.calls.start[first], to = graph.calls.start[last];
  std::string name = around(from, to);
  return name == around(neighbours.start, neighbours.end) ? "" : name;
}

}  // namespace

Division divide_program(const Graph& graph, Interval whole, int wanted) {
  std::vector<Piece> pieces = cut_into_pieces(graph, whole);
  const auto main = pieces.begin() + static_cast<std::ptrdiff_t>(weightiest(graph, pieces));
  const auto is_minor = [&](const Piece& piece) {
    return piece.amount.kernel_ns == 0 ||
           (piece.kind == Phase::Kind::Pass && piece.amount.kernel_ns < kMinorWork * main->amount.kernel_ns);
  };
  auto first = main, last = pieces.end();
  while (first != pieces.begin() && !compiles(graph, {(first - 1)->issue.start, first->issue.start})) --first;
  // A shorter run of the same work is a warm-up.
  const auto warms_up = [&](const Piece& piece) {
    return piece.amount.operations <= kWarmUp * main->amount.operations &&
           piece.amount.kernel_ns <= kWarmUp * main->amount.kernel_ns &&
           main_kernel(graph, piece.issue) == main_kernel(graph, main->issue);
  };
  while (first != main &&
         (is_minor(*first) || warms_up(*first) || (first->kind == Phase::Kind::Pass && !first->amount.downloads)))
    ++first;
  while (last - 1 != main && is_minor(*(last - 1))) --last;

  Division division;
  for (auto piece = first; piece != last; ++piece) {
    if (piece == main) division.judged = division.pieces.size();
    if (piece == main || !is_minor(*piece)) division.pieces.push_back(*piece);
  }
  if (wanted < 0 || wanted > std::ssize(division.pieces))
    throw model::InputError(format("{} has no phase {}; it has {}", graph.process.identity.path, wanted,
                                   count_text(division.pieces.size(), "numbered phase")));
  if (wanted > 0) division.judged = wanted - 1;
  return division;
}

std::vector<Phase> name_phases(const Graph& graph, const Division& division, Interval whole, Interval steady) {
  std::vector<Phase> phases;
  Time reached = whole.start;
  const auto add = [&](Phase phase, Time end) {
    phase.when = {reached, std::max(reached, end)};
    reached = phase.when.end;
    if (phase.number != 0 || phase.when.length() > 0) phases.push_back(std::move(phase));
  };
  const auto add_unnumbered = [&](Phase::Kind kind, Time end) {
    add({.kind = kind, .range = range_around(graph, {reached, end}, whole)}, end);
  };
  for (std::size_t at = 0; at < division.pieces.size(); ++at) {
    const Piece& piece = division.pieces[at];
    const bool judged = at == division.judged;
    Interval when =
        judged ? steady : Interval{piece.issue.start, std::max(piece.issue.end, work_end(graph, piece.issue))};
    if (at < division.judged) when = {std::min(when.start, steady.start), std::min(when.end, steady.start)};
    if (at == 0 || when.start - reached >= kOwnPhase) {
      add_unnumbered(at == 0 ? Phase::Kind::StartUp : Phase::Kind::Between, when.start);
    } else if (judged) {
      reached = phases.back().when.end = std::max(reached, when.start);
    }
    const bool repeats = piece.kind != Phase::Kind::Pass;
    add({.kind = piece.kind,
         .number = static_cast<int>(at) + 1,
         .judged = judged,
         .range = repeats && !piece.loop.name.empty() ? piece.loop.name : range_around(graph, piece.issue, whole),
         .kernel = main_kernel(graph, piece.issue),
         .rounds = repeats ? piece.loop.issues.size() : 0},
        std::min(when.end, whole.end));
  }
  add_unnumbered(Phase::Kind::Results, whole.end);
  return phases;
}

}  // namespace whywait::analysis
