#include "analyzer/analysis/replay/contraction.hpp"

#include <cmath>

#include <map>
#include <memory_resource>
#include <set>

#include "analyzer/analysis/graph/mpi_calls.hpp"
#include "analyzer/analysis/replay/agenda.hpp"
#include "analyzer/analysis/replay/simulate.hpp"

namespace whywait::analysis {
namespace {

// With more paths than this, a moment enters the outline and stands for them. All work follows some step, so steps
// get fewer: otherwise every launch would add a moment.
constexpr std::size_t kMostPathsToStep = 2, kMostPathsToWork = 6;

class Contraction {
 public:
  Contraction(const Graph& graph, const Program& program, std::span<const Stretch> rounds)
      : graph_(graph), program_(program), rounds_(rounds), agenda_(program), round_paths_(rounds.size()), entries_(1) {
    paths_.reserve(agenda_.times().size());
    for (const double earliest : agenda_.times()) {
      Paths& paths = paths_.emplace_back(&memory_);
      if (earliest > 0) paths.push_back({0, earliest});
    }
    simulate(program, agenda_);
    find_mpi_calls();
    for (const auto& [work, op] : program.bucketed) bucketed_.emplace(work, op);
  }

  Outline run() {
    for (const Index node : agenda_.passed()) {
      const Index first_step = agenda_.node(StepId(0));
      const StepId step =
          node < first_step ? program_.works[WorkId(node / Agenda::kPhases)].step : StepId(node - first_step);
      node < first_step ? pass_work(WorkId(node / Agenda::kPhases), node) : pass_step(step, node);
      if (paths_[node].empty()) paths_[node] = {{0, 0}};
      for (const Agenda::Arc& arc : agenda_.arcs_from(node))
        extend(paths_[arc.to], paths_[node], inner_pieces_.contains(arc.to) ? 0 : arc.lag);
      if (program_.steps[step].call == kNone && program_.steps[step].work == kNone) continue;
      Paths& round = round_paths_[round_of(graph_, program_, rounds_, step)];
      extend(round, paths_[node], 0);
      limit(round, 2 * kMostPathsToWork);
    }
    for (Paths& round : round_paths_) {
      extend(round, {{out_.round_ends.empty() ? 0 : out_.round_ends.back(), 0}}, 0);
      out_.round_ends.push_back(add_moment(round));
    }
    return std::move(out_);
  }

 private:
  struct Path {
    Index from = 0;  // A moment of the outline.
    double lag = 0;
  };
  using Paths = std::pmr::vector<Path>;

  void find_mpi_calls() {
    std::map<CallId, StepId> pieces;
    for (const StepId id : program_.steps.ids()) {
      if (program_.steps[id].kind == StepKind::Message) pieces[program_.steps[id].call] = id;
    }
    if (pieces.empty()) return;
    for (const auto& [call, step] : pieces) inner_pieces_.insert(agenda_.node(step));
    for (const MpiCall& call : whole_mpi_calls(graph_.process, {pieces.begin()->first, pieces.rbegin()->first + 1})) {
      if (pieces.contains(call.first_piece) && pieces.contains(call.last_piece))
        mpi_calls_[pieces[call.last_piece]] = pieces[call.first_piece];
    }
  }

  /// Whether the first path is never the longer, since the second's moment comes so long after the first's.
  bool is_covered(const Path& first, const Path& second) const {
    if (first.from == 0 || first.from == second.from) {
      if (first.lag <= second.lag + (first.from == second.from ? 0 : earliest_[second.from])) return true;
    }
    return std::ranges::any_of(entries_[second.from], [&](const Path& entry) {
      return entry.from == first.from && first.lag <= entry.lag + second.lag;
    });
  }

  void extend(Paths& known, const Paths& more, double lag) const {
    for (Path path : more) {
      path.lag += lag;
      if (std::ranges::any_of(known, [&](const Path& other) { return is_covered(path, other); })) continue;
      std::erase_if(known, [&](const Path& other) { return is_covered(other, path); });
      known.push_back(path);
    }
  }

  /// A moment that follows the paths, by edges or by way of an exchange.
  Index number_moment(const Paths& paths) {
    double earliest = 0;
    for (const Path& path : paths) earliest = std::max(earliest, earliest_[path.from] + path.lag);
    earliest_.push_back(earliest);
    entries_.push_back(paths);
    return out_.moments++;
  }

  Index add_moment(const Paths& paths) {
    // In whole nanoseconds, as a shard saves them.
    for (const Path& path : paths)
      out_.edges.push_back({path.from, out_.moments, static_cast<float>(std::round(path.lag))});
    return number_moment(paths);
  }

  void limit(Paths& paths, std::size_t most) {
    if (paths.size() > most) paths = {{add_moment(paths), 0}};
  }

  void exchange(Index arrival, Index node, StepId step, const std::vector<Index>& sources) {
    const Index arrives = add_moment(paths_[arrival]), leaves = number_moment(paths_[arrival]);
    out_.exchanges.push_back(
        {arrives, leaves, round_of(graph_, program_, rounds_, step),
         static_cast<float>(std::round(std::max(0.0, agenda_.times()[node] - agenda_.times()[arrival]))),
         static_cast<Index>(out_.sources.size()), static_cast<Index>(sources.size())});
    out_.sources.insert(out_.sources.end(), sources.begin(), sources.end());
    paths_[node] = {{leaves, 0}};
  }

  void pass_step(StepId id, Index node) {
    const auto call = mpi_calls_.find(id);
    if (call == mpi_calls_.end()) return limit(paths_[node], kMostPathsToStep);
    exchange(agenda_.node(program_.steps[call->second].previous), node, id, {exchange_key(program_.steps[id].call)});
  }

  /// Its start follows its ready moment, and its end its start.
  void pass_work(WorkId id, Index node) {
    const GpuWork& work = program_.works[id];
    if (paths_[node - 1].empty()) paths_[node - 1] = {{0, 0}};
    if (node == Agenda::node(id, Agenda::kEnd) && work.kind == model::OpKind::Collective) {
      std::vector<Index> sources{exchange_key(work.op)};
      const auto [first, last] = bucketed_.equal_range(id);
      for (auto row = first; row != last; ++row) sources.push_back(exchange_key(row->second));
      return exchange(node - 1, node, work.step, sources);
    }
    extend(paths_[node], paths_[node - 1], std::max(0.0, agenda_.times()[node] - agenda_.times()[node - 1]));
    limit(paths_[node], kMostPathsToWork);
  }

  const Graph& graph_;
  const Program& program_;
  std::span<const Stretch> rounds_;
  Agenda agenda_;
  std::pmr::monotonic_buffer_resource memory_;
  std::vector<Paths> paths_;  // To each of the agenda's moments.
  std::vector<Paths> round_paths_;
  std::vector<Paths> entries_;  // To each of the outline's moments, as is the next.
  std::vector<double> earliest_{0};
  std::map<StepId, StepId> mpi_calls_;  // The first piece of each, by its last.
  std::set<Index> inner_pieces_;        // Their time is the exchange's, and must not hold up the CUDA calls among them.
  std::multimap<WorkId, OpId> bucketed_;
  Outline out_;
};

}  // namespace

Index round_of(const Graph& graph, const Program& program, std::span<const Stretch> rounds, StepId step) {
  const CallId call = program.steps[step].call;
  const GpuWork* work = program.work_of(step);
  const auto begun = [&](const Stretch& round) {
    return call != kNone ? round.issue.start <= graph.calls.start[call]
                         : work == nullptr || round.span.start <= work->recorded.start;
  };
  return static_cast<Index>(std::partition_point(rounds.begin() + 1, rounds.end(), begun) - rounds.begin() - 1);
}

Outline contract(const Graph& graph, const Program& program, std::span<const Stretch> rounds) {
  return Contraction(graph, program, rounds).run();
}

}  // namespace whywait::analysis
