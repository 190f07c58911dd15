#include "analyzer/analysis/findings/predictions.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/analysis/findings/search.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

using Outlook = Assumptions::Outlook;

constexpr std::size_t kMostSites = 20, kMostDismissed = 3;
constexpr double kTempting = 0.02;  // The share of the time that a wait has to take to look worth removing.

/// Kernels and copies run slower once they have new neighbours or lose their pauses, and no run repeats exactly.
void drift(Scene& scene) {
  const double kernels = scene.assumptions.pick(1, 1.06, 0.98), copies = scene.assumptions.pick(1, 1.08, 0.92);
  for (SceneOp& op : scene.ops) op.work *= is_transfer(op.kind) ? copies : kernels;
  for (SceneCall& call : scene.calls) call.gap *= scene.assumptions.pick(1, 1.05, 0.95);
}

std::vector<Place> sites_of(const Graph& graph, const Choice& choice) {
  std::vector<Place> places;
  for (const Part& part : choice.parts) {
    std::vector<Part::Site> sites = part.sites;
    const CallId worst =
        part.worst.call != kNone || part.worst.waiter == kNone ? part.worst.call : graph.ops.call[part.worst.waiter];
    const auto rank = [&](const Part::Site& site) {
      return std::pair(worst == kNone || site_key(graph.process, site.call) != site_key(graph.process, worst),
                       -site.count);
    };
    std::stable_sort(sites.begin(), sites.end(),
                     [&](const Part::Site& a, const Part::Site& b) { return rank(a) < rank(b); });
    for (const Part::Site& site : sites) {
      if (places.size() == kMostSites) return places;
      Place place = place_of(graph.process, site.call, graph.order.op_of(site.call));
      place.count = std::llround(site.count);
      const auto same = std::find_if(places.begin(), places.end(), [&](const Place& other) {
        return other.label == place.label && other.file == place.file && other.api == place.api;
      });
      if (same == places.end()) {
        places.push_back(std::move(place));
      } else {
        same->count += place.count;
      }
    }
  }
  return places;
}

bool depends_on_other_ranks(const Graph& graph, const Replay& replay) {
  return std::any_of(replay.scenes().begin(), replay.scenes().end(), [&](const Scene& scene) {
    const auto collective = [](const SceneOp& op) { return op.kind == model::OpKind::Collective; };
    const auto mpi = [&](const SceneCall& call) { return graph.process.api_kind(call.call) == model::ApiKind::Mpi; };
    return std::any_of(scene.ops.begin(), scene.ops.end(), collective) ||
           std::any_of(scene.calls.begin(), scene.calls.end(), mpi);
  });
}

class Predictor {
 public:
  Predictor(const Graph& graph, const Replay& replay, const Plan& plan, Result& result)
      : graph_(graph),
        replay_(replay),
        plan_(plan),
        result_(result),
        scale_(share_of(result.steady_ns, replay.traced_length())) {
    // Scaling by the traced replay takes the replay's own error out of every figure.
    result.untraced_steady_ns =
        replay.traced_length() > 0 ? std::min(result.steady_ns, scaled(plan.untraced)) : result.steady_ns;
    result.untraced_ns = result.window_ns - result.steady_ns + result.untraced_steady_ns;
    result.best_ns = result.best_conditional_ns = result.untraced_ns;
  }

  void add_findings(bool previews) {
    std::vector<std::size_t> order(plan_.moves.size());
    for (std::size_t move = 0; move < order.size(); ++move) order[move] = move;

    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return plan_.moves[a].gain() > plan_.moves[b].gain(); });

    std::vector<Choice> before;
    std::vector<int> earlier;
    for (std::size_t at = 0; at < plan_.moves.size(); ++at) {
      const Move& move = plan_.moves[at];
      std::vector<Choice> after = before;
      after.insert(after.end(), move.choices.begin(), move.choices.end());
      Finding shared = score(move, edit_of(before), edit_of(after));
      shared.number = static_cast<int>(std::find(order.begin(), order.end(), at) - order.begin()) + 1;
      shared.on_top_of = earlier;
      std::sort(shared.on_top_of.begin(), shared.on_top_of.end());
      for (const Choice& choice : move.choices) add(shared, choice, previews ? edit_of(after) : Edit{});
      if (!move.conditional) result_.best_ns = shared.predicted_ns;
      result_.best_conditional_ns = shared.predicted_ns;
      earlier.push_back(shared.number);
      before = std::move(after);
    }
    std::stable_sort(result_.findings.begin(), result_.findings.end(),
                     [](const Finding& a, const Finding& b) { return a.number < b.number; });
  }

  void add_dismissed() {
    auto rejected = plan_.rejected;
    const auto waited = [](const auto& row) { return row.first->parts.front().waited; };
    std::stable_sort(rejected.begin(), rejected.end(),
                     [&](const auto& a, const auto& b) { return waited(a) > waited(b); });
    for (const auto& [fix, gain] : rejected) {
      const auto found = [&, kind = fix->kind](const Finding& finding) { return finding.kind == kind; };
      const bool tempting =
          fix->parts.front().waited >= kTempting * plan_.untraced || gain >= kTempting * plan_.untraced;
      if (!tempting || result_.dismissed.size() == kMostDismissed ||
          std::any_of(result_.findings.begin(), result_.findings.end(), found))
        continue;
      const SeenWait& worst = fix->parts.front().worst;
      const OpId shown = worst.waiter != kNone ? worst.waiter : worst.blocker;
      const CallId call = worst.call != kNone || shown == kNone ? worst.call : graph_.ops.call[shown];
      result_.dismissed.push_back({fix->cause, fix->advise(fix->parts).headline,
                                   call == kNone ? "" : describe_call(graph_.process, call),
                                   std::max<Time>(0, scaled(gain)), shown == kNone ? "" : op_id(shown)});
    }
  }

 private:
  Time scaled(double length) const {
    return std::llround(std::clamp<double>(length * scale_, -model::kMaxTime, model::kMaxTime));
  }

  Finding score(const Move& move, const Edit& before, const Edit& after) const {
    Finding finding{.conditional = move.conditional, .upper_bound = depends_on_other_ranks(graph_, replay_)};
    finding.predicted_ns =
        result_.untraced_ns - std::min(result_.untraced_steady_ns, scaled(plan_.untraced - move.after));
    finding.gain_low_ns = finding.gain_high_ns = finding.gain_ns = result_.best_conditional_ns - finding.predicted_ns;
    for (const Outlook outlook : {Outlook::Poor, Outlook::Good}) {
      const auto drifted = [&](Scene& scene) {
        after(scene);
        drift(scene);
      };
      // The recording is itself one run among many.
      const double other_run = Assumptions{outlook}.pick(1, 0.97, 1.03);
      const Time gain = scaled(other_run * replay_.run(before, outlook).length - replay_.run(drifted, outlook).length);
      finding.gain_low_ns = std::clamp<Time>(gain, 0, finding.gain_low_ns);
      finding.gain_high_ns = std::max(finding.gain_high_ns, std::min(gain, finding.gain_ns + finding.predicted_ns));
    }
    if (finding.upper_bound) finding.gain_low_ns = 0;
    return finding;
  }

  void add(Finding finding, const Choice& choice, const Edit& previewed) {
    Advice advice = choice.fix->advise(choice.parts);
    finding.cause = choice.fix->cause;
    finding.kind = choice.fix->kind;
    finding.fix = std::move(advice.headline);
    finding.diagnosis = std::move(advice.diagnosis);
    finding.change = std::move(advice.change);
    finding.assumes = std::move(advice.assumes);
    if (finding.conditional && !choice.fix->conditional) {
      finding.assumes += finding.assumes.empty() ? "" : " ";
      finding.assumes += "It gains this only with a conditional fix.";
    }
    finding.sites = sites_of(graph_, choice);
    finding.worst = choice.parts.front().worst;
    if (previewed)
      finding.preview = replay_.preview(previewed, finding.worst.when.start + finding.worst.when.length() / 2);
    result_.findings.push_back(std::move(finding));
  }

  const Graph& graph_;
  const Replay& replay_;
  const Plan& plan_;
  Result& result_;
  double scale_;
};

}  // namespace

void predict(const Graph& graph, const Window& window, const Replay& replay, bool previews, Result& result) {
  result.replay = replay.quality();
  const bool faithful = result.replay.error <= kWorstReplayError;
  const std::vector<Fix> fixes = faithful ? propose_fixes({graph, window, replay.scenes()}) : std::vector<Fix>{};
  const Plan plan = search_fixes(replay, fixes);
  Predictor predictor(graph, replay, plan, result);
  predictor.add_findings(previews);
  predictor.add_dismissed();
}

}  // namespace whywait::analysis
