#include "analyzer/analysis/findings/predictions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzer/analysis/background.hpp"
#include "analyzer/analysis/buffer_names.hpp"
#include "analyzer/analysis/findings/gain_range.hpp"
#include "analyzer/analysis/findings/mending.hpp"
#include "analyzer/analysis/findings/trimming.hpp"
#include "analyzer/analysis/fixes/beyond_sample.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/replay/outliner.hpp"
#include "analyzer/analysis/safety/wording.hpp"
#include "analyzer/analysis/snippet/snippet.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr double kMuchUnseen = 0.1;

constexpr std::size_t kMostSites = 20, kMostDismissed = 3, kRareStep = 10;

std::vector<Place> sites_of(const Graph& graph, std::span<const Part> parts,
                            const std::map<std::uint64_t, double>& corrections) {
  std::vector<Place> places;
  for (const Part& part : parts) {
    const auto is_listed = [&](const Place& place) { return place.label == part.host_code->label; };
    if (part.host_code && places.size() < kMostSites && std::ranges::none_of(places, is_listed))
      places.emplace_back(*part.host_code).count = std::llround(std::max(1.0, part.count));
    std::vector<Part::Site> sites;
    for (const auto& [key, site] : part.sites) sites.push_back(site);
    const CallId worst =
        part.worst.call != kNone || part.worst.waiter == kNone ? part.worst.call : graph.ops.call[part.worst.waiter];
    const auto rank = [&](const Part::Site& site) {
      return std::tuple(worst == kNone || site_key(graph.process, site.call) != site_key(graph.process, worst),
                        -site.count, site.call);
    };
    std::sort(sites.begin(), sites.end(), [&](const Part::Site& a, const Part::Site& b) { return rank(a) < rank(b); });
    for (const Part::Site& site : sites) {
      if (places.size() == kMostSites) return places;
      Place place = place_of(graph.process, site.call, graph.order.op_of(site.call));
      const auto correction = corrections.find(site_key(graph.process, site.call));
      place.count = std::llround(site.count * (correction == corrections.end() ? 1 : correction->second));
      const auto same = std::find_if(places.begin(), places.end(), [&](const Place& other) {
        return other.label == place.label && other.file == place.file && other.api == place.api &&
               other.library == place.library;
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

bool is_bound(const Move& move) { return move.choices.front().fix->is_bound; }

class Predictor {
 public:
  Predictor(const Graph& graph, const Replay& replay, const Trials& trials, const Plan& plan,
            std::optional<Outliner> outliner, Result& result)
      : graph_(graph),
        replay_(replay),
        trials_(trials),
        plan_(plan),
        result_(result),
        outliner_(std::move(outliner)),
        untraced_(replay.untraced().length),
        scale_(share_of(result.steady_ns, replay.traced_length())) {
    // Scaling by the traced replay takes the replay's own error out of every figure.
    result.untraced_steady_ns =
        replay.traced_length() > 0 ? std::min(result.steady_ns, scaled(untraced_)) : result.steady_ns;
    result.untraced_ns = result.window_ns - result.steady_ns + result.untraced_steady_ns;
    result.best_ns = result.best_conditional_ns = result.untraced_ns;
    if (outliner_) result.outlines = outliner_->take_unedited();
  }

  void add_findings(bool previews) {
    std::vector<Finding> scores;
    for (const Move& move : plan_.moves) scores.push_back(score(move));
    std::vector<std::size_t> order(scores.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<Time> ranks;
    for (const std::size_t at : order) {
      // All of a bound is seldom to be had.
      ranks.push_back(scores[at].gain_ns / (is_bound(plan_.moves[at]) ? 2 : 1));
      if (plan_.moves[at].follows_last) ranks[at] = std::min(ranks[at], ranks[plan_.moves[at].on_top_of.back()]);
      for (std::size_t first = 0; first < at; ++first) {
        if (plan_.moves[at].choices.front().fix->second_to == plan_.moves[first].choices.front().fix->kind)
          ranks[at] = std::min(ranks[at], ranks[first]);
      }
    }
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return ranks[a] > ranks[b]; });
    for (std::size_t at = 0; at < order.size(); ++at) scores[order[at]].number = static_cast<int>(at) + 1;

    for (const std::size_t index : order) {
      const Move& move = plan_.moves[index];
      Finding& shared = scores[index];
      for (const std::size_t under : move.on_top_of) shared.on_top_of.push_back(scores[under].number);
      for (std::size_t other = 0; other < scores.size(); ++other) {
        if (other != index && compete(move, plan_.moves[other])) shared.instead_of.push_back(scores[other].number);
      }
      std::sort(shared.on_top_of.begin(), shared.on_top_of.end());
      std::sort(shared.instead_of.begin(), shared.instead_of.end());
      const Outlines::Change change = outline_change(index, shared);
      if (shared.upper_bound) shared.gain_low_ns = 0;
      for (const std::size_t at : most_missed_first(move)) add(shared, move, at, previews);
      result_.outlines.changes.resize(result_.findings.size(), change);
      if (move.checked) result_.best_ns = std::min(result_.best_ns, shared.predicted_ns);
      if (!is_bound(move)) result_.best_conditional_ns = std::min(result_.best_conditional_ns, shared.predicted_ns);
    }
  }

  void add_dismissed() {
    std::vector<std::pair<double, Dismissed>> tempting;
    std::set<Index> problems;
    // A refusal says more than a small gain does.
    for (const bool refused : {true, false}) {
      for (const Rejection& rejection : plan_.rejected) {
        const Fix& fix = *rejection.choice.fix;
        if (rejection.refusals.empty() == refused || problems.contains(fix.problem)) continue;
        const std::vector<Part> parts = trials_.survey({}, rejection.choice).ranked_parts();
        const double weight = parts.empty() ? 0
                              : refused     ? untraced_ + rejection.gain
                                            : std::max(parts.front().waited, rejection.gain);
        if (weight < kTemptingWait * untraced_) continue;
        if (!refused && is_covered_by_findings(rejection)) continue;
        // What is too small to be judged may be no choice of the user's at all.
        if (!refused && trials_.judge({}, rejection.choice).refused()) continue;
        problems.insert(fix.problem);
        tempting.emplace_back(weight, dismiss(rejection, parts));
      }
    }
    std::stable_sort(tempting.begin(), tempting.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
    for (std::size_t at = 0; at < std::min(tempting.size(), kMostDismissed); ++at)
      result_.dismissed.push_back(std::move(tempting[at].second));
  }

  void finish_outline() {
    if (last_outline_.valid()) result_.outlines.all.back() = last_outline_.get();
  }

 private:
  Time scaled(double length) const {
    return std::llround(std::clamp<double>(length * scale_, -model::kMaxTime, model::kMaxTime));
  }

  Index outline_of(const std::vector<std::size_t>& moves) {
    std::vector<Outline>& all = result_.outlines.all;
    const auto [row, fresh] = outlined_.try_emplace(moves, all.size());
    if (!fresh) return row->second;
    finish_outline();
    all.emplace_back();
    last_outline_ = outliner_->outline(trials_.rewrite(plan_.under({.on_top_of = moves})));
    return row->second;
  }

  Outlines::Change outline_change(std::size_t move, const Finding& finding) {
    if (result_.outlines.all.empty()) return {};
    std::vector<std::size_t> moves = plan_.moves[move].on_top_of;
    const Index before = outline_of(moves);
    moves.push_back(move);
    return {before, outline_of(moves), is_bound(plan_.moves[move]) ? 0 : finding.gain_low_ns};
  }

  static bool compete(const Move& one, const Move& other) {
    const auto alike = [&](const Choice& a, const Choice& b) {
      return a.fix->problem == b.fix->problem || one.replaces.contains(b.fix->problem) ||
             other.replaces.contains(a.fix->problem);
    };
    return std::find_first_of(one.choices.begin(), one.choices.end(), other.choices.begin(), other.choices.end(),
                              alike) != one.choices.end();
  }

  std::vector<std::size_t> most_missed_first(const Move& move) const {
    std::vector<std::size_t> order(move.choices.size());
    std::vector<double> without;
    std::iota(order.begin(), order.end(), 0);
    for (const std::size_t at : order)
      without.push_back(order.size() > 1 ? trials_.run(made_with(plan_, move, at)).length : 0);
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return without[a] > without[b]; });
    return order;
  }

  Finding score(const Move& move) const {
    const Choices under = plan_.under(move), all = joined(under, move.choices);
    const auto window_with = [&](const Choices& choices) {
      return result_.untraced_ns -
             std::llround(result_.untraced_steady_ns * (1 - trials_.run(choices).length / untraced_));
    };
    Finding finding{.upper_bound = is_bound(move) || std::ranges::any_of(replay_.programs(), exchanges_data),
                    .predicted_ns = window_with(all)};
    finding.gain_low_ns = finding.gain_high_ns = finding.gain_ns = window_with(under) - finding.predicted_ns;
    const Time steady_before = window_with(under) - result_.untraced_ns + result_.untraced_steady_ns;
    for (const Outlook outlook : {Outlook::Poor, Outlook::Good}) {
      const Time gain = scaled(gain_at(trials_, under, move.choices, outlook));
      finding.gain_low_ns = std::min(std::max<Time>(gain, 0), finding.gain_low_ns);
      finding.gain_high_ns = std::max(finding.gain_high_ns, std::min(gain, steady_before));
    }
    return finding;
  }

  /// A gain per iteration is a mean, which no iteration is like if few have the cost.
  std::string word_rarity(const std::vector<Place>& sites) const {
    const std::uint64_t iterations = replay_.reader().window.iterations.size();
    std::uint64_t calls = 0;
    for (const Place& site : sites) calls = std::max(calls, site.count);
    if (calls == 0 || calls * kRareStep > iterations) return "";
    if (calls == 1) return " That happens only once in the loop; the figures are means.";
    return format(" That happens in about 1 iteration of {}; the figures are means.", (iterations + calls / 2) / calls);
  }

  void add(Finding finding, const Move& move, std::size_t at, bool preview) {
    const Choice& choice = move.choices[at];
    const Choices others = made_with(plan_, move, at);
    const Survey survey = trials_.survey(others, choice);
    const std::vector<Part> parts = survey.ranked_parts();
    const Judgement judgement = trials_.judge(others, choice);
    if (parts.empty()) return;
    Advice advice = choice.fix->advise(parts);
    finding.cause = choice.fix->cause;
    finding.kind = choice.fix->kind;
    finding.fix = advice.headline + word_mends(choice.mends);
    finding.diagnosis = std::move(advice.diagnosis);
    finding.change = write_snippet(graph_, survey.log.changes());
    finding.safety = judgement.safety();
    finding.lost = list_lost_orderings(graph_, judgement);
    finding.assumes = word_conditions(graph_, judgement, result_.buffers_seen.value_or(0));
    finding.assumes += finding.assumes.empty() || advice.assumes.empty() ? advice.assumes : " " + advice.assumes;
    if (site_corrections_.empty() && replay_.quality().sampled < 1)
      site_corrections_ = site_corrections(graph_, replay_.reader().window, replay_.programs());
    finding.sites = sites_of(graph_, parts, site_corrections_);
    finding.diagnosis += word_rarity(finding.sites);
    for (const model::BufferId buffer : advice.buffers) {
      Place place = place_of_buffer(graph_.process, buffer);
      const auto same = [&](const Place& other) { return other.label == place.label; };
      if (!place.label.empty() && std::ranges::none_of(finding.buffers, same))
        finding.buffers.push_back(std::move(place));
    }
    finding.worst = parts.front().worst;
    if (preview)
      finding.preview = replay_.preview(trials_.rewrite(joined(others, {choice})), parts.front().worst_in,
                                        finding.worst, choice.fix->rounds);
    result_.findings.push_back(std::move(finding));
  }

  /// It gains little only once the findings are made, so it is another way to their gain, and not a worthless change.
  bool is_covered_by_findings(const Rejection& rejection) const {
    return !plan_.moves.empty() && trials_.gain({}, {rejection.choice}) - rejection.gain >= kLeastGain * untraced_;
  }

  /// A dismissal names the place of its first part, so the reason is that part's own if it has one.
  Judgement::Refusals refusals_of_first(const Rejection& rejection, std::span<const Part> parts) const {
    if (parts.size() == 1 || rejection.refusals.begin()->first < Objection::Races) return rejection.refusals;
    Choice alone = rejection.choice;
    for (const Part& part : parts.subspan(1)) alone.left_out.insert(part.key);
    const Judgement judgement = trials_.judge({}, alone);
    return judgement.refused() ? judgement.refusals() : rejection.refusals;
  }

  Dismissed dismiss(const Rejection& rejection, std::span<const Part> parts) const {
    const SeenWait& worst = parts.front().worst;
    const OpId shown = worst.waiter != kNone ? worst.waiter : worst.blocker;
    const CallId call = worst.call != kNone || shown == kNone ? worst.call : graph_.ops.call[shown];
    const bool little = rejection.gain < kLeastGain * untraced_, refused = !rejection.refusals.empty();
    return {rejection.choice.fix->cause,
            rejection.choice.fix->advise(parts).headline + word_mends(rejection.choice.mends),
            parts.front().host_code ? parts.front().host_code->label
            : call == kNone         ? ""
                                    : describe_call(graph_.process, call),
            std::max<Time>(0, scaled(rejection.gain)),
            shown == kNone ? "" : op_id(shown),
            refused              ? word_refusals(graph_, refusals_of_first(rejection, parts))
            : little             ? format("A change has to gain {:.0f}%.", 100 * kLeastGain)
            : rejection.doubtful ? "At worst it gains nothing."
            : rejection.choice.fix->stands_alone
                ? format("A graph has to gain {:.0f}%.", 100 * kLeastGraphGain)
                : format("An unchecked change has to gain {:.0f}%.", 100 * kLeastUncheckedGain),
            refused};
  }

  const Graph& graph_;
  const Replay& replay_;
  const Trials& trials_;
  const Plan& plan_;
  Result& result_;
  std::optional<Outliner> outliner_;
  std::future<Outline> last_outline_;
  std::map<std::vector<std::size_t>, Index> outlined_{{{}, Outlines::kUntraced}};  // By the moves that are made.
  double untraced_, scale_;
  std::map<std::uint64_t, double> site_corrections_;
};

}  // namespace

void predict(const Graph& graph, const Window& window, const Replay& replay, bool previews, Result& result) {
  std::future<Outliner> outliner;
  if (replay.error() <= kWorstReplayError && !result.scope.alone)
    outliner = in_background(graph.calls.size(), [&] { return Outliner(replay); });
  const bool faithful = replay.error() <= kWorstReplayError && result.verdict.bound != Bound::Failed;
  std::vector<Fix> fixes =
      faithful
          ? propose_fixes({graph, window, replay.programs(), replay.untraced().length, replay.reader().interference})
          : std::vector<Fix>{};
  // The replay would take such work for the sync's own cost, and promise it as the gain.
  if (share_of(result.unseen_in_syncs_ns, result.steady_ns) >= kMuchUnseen)
    std::erase_if(fixes, [](const Fix& fix) { return fix.cause == Cause::HostSync; });
  [[maybe_unused]] const std::future<void> preparing = fixes.empty() ? std::future<void>() : replay.prepare_trials();
  const Trials trials(graph, replay);
  const Plan plan = search_fixes(trials, fixes);
  Predictor predictor(graph, replay, trials, plan, outliner.valid() ? std::optional(outliner.get()) : std::nullopt,
                      result);
  predictor.add_findings(previews);
  predictor.add_dismissed();
  predictor.finish_outline();
  result.replay = replay.quality();
}

}  // namespace whywait::analysis
