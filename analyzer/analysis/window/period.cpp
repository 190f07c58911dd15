// A pair of neighbouring tokens that occurs once per iteration cuts the sequence into like pieces. Each frequent pair
// is tried as such an anchor, and judged by how much of the sequence lies in pieces with the same contents.
#include "analyzer/analysis/window/period.hpp"

#include <algorithm>
#include <map>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/interner.hpp"

namespace whywait::analysis {
namespace {

constexpr double kPure = 0.95;
constexpr double kLeastPurity = 0.5;
constexpr double kLeastCoverage = 0.25;
constexpr std::size_t kAnchorsPerCount = 2;
constexpr Index kShortestVaryingPiece = 16;

struct Cut {
  std::vector<Index> anchors;
  Index first_usual = 0, last_usual = 0;  // Rows of `anchors` at which a usual piece begins.
  Index period = 0;
  double purity = 0, coverage = 0;
  bool syncs = false, downloads = false;

  double score() const { return purity * coverage; }
};

class Sequence {
 public:
  explicit Sequence(const Tokens& tokens) : tokens_(tokens) {}

  std::vector<Cut> cuts(std::size_t fewest) const {
    model::Interner<1> pairs;
    std::vector<Index> pair_of(size()), counts;
    for (Index at = 1; at < size(); ++at) {
      const Index pair = pair_of[at] = pairs.intern({model::key_part(pair_at(at))});
      ++(pair < counts.size() ? counts[pair] : counts.emplace_back());
    }
    std::map<Index, std::size_t> tried_by_count;
    std::vector<Index> tried(counts.size(), kNone);  // Rows of `anchors`.
    std::vector<std::vector<Index>> anchors;
    for (Index pair = 0; pair < counts.size(); ++pair) {
      if (counts[pair] < fewest || tried_by_count[counts[pair]]++ >= kAnchorsPerCount) continue;
      tried[pair] = static_cast<Index>(anchors.size());
      anchors.emplace_back().reserve(counts[pair]);
    }
    for (Index at = 1; at < size(); ++at) {
      if (const Index row = tried[pair_of[at]]; row != kNone) anchors[row].push_back(at);
    }
    std::vector<Cut> cuts;
    cuts.reserve(anchors.size());
    for (std::vector<Index>& places : anchors) cuts.push_back(judge(std::move(places)));
    std::stable_sort(cuts.begin(), cuts.end(), [](const Cut& a, const Cut& b) { return a.period < b.period; });
    return cuts;
  }

  /// Moves the cuts from the anchor to where the program's loop really begins.
  std::vector<Index> boundaries(const Cut& cut) const {
    const Index period = cut.period;
    const Index model = cut.anchors[cut.first_usual];
    Index begin = model, end = cut.anchors[cut.last_usual + 1];
    while (begin > 0 && tokens_.hash(begin - 1) == tokens_.hash(begin - 1 + period)) --begin;
    while (end < size() && end >= period && tokens_.hash(end) == tokens_.hash(end - period)) ++end;
    const Index begin_phase = (period - (model - begin) % period) % period;
    const Index end_phase = (end - cut.anchors[cut.last_usual + 1]) % period;

    Index phase = 0;
    int best = -1;
    for (Index offset = 0; offset < period; ++offset) {
      const bool after_sync = tokens_.syncs(model + offset - 1) && !tokens_.syncs(model + offset);
      const int score = 3 * after_sync + 2 * (offset == begin_phase) + 2 * (offset == end_phase);
      if (score > best) phase = offset;
      best = std::max(best, score);
    }

    std::vector<Index> cuts;
    if (cut.anchors.front() + phase >= begin + period) cuts.push_back(cut.anchors.front() + phase - period);
    for (std::size_t row = 0; row < cut.anchors.size(); ++row) {
      const bool last = row + 1 == cut.anchors.size();
      const Index limit = last ? std::max(end, cut.anchors[row]) + 1 : cut.anchors[row + 1];
      const Index expected = cut.anchors[row] + phase;
      if (last && expected >= limit) break;
      cuts.push_back(last || limit - cut.anchors[row] == period
                         ? expected
                         : nearest(pair_at(model + phase), expected, cut.anchors[row], limit));
    }
    if (!cuts.empty() && cuts.back() + period <= end) cuts.push_back(cuts.back() + period);
    return cuts;
  }

 private:
  Index size() const { return tokens_.size(); }
  std::uint64_t pair_at(Index at) const { return scramble(tokens_.hash(at - 1)) + tokens_.hash(at); }

  Index nearest(std::uint64_t pair, Index expected, Index first, Index limit) const {
    Index best = kNone;
    const auto distance = [&](Index at) { return std::max(at, expected) - std::min(at, expected); };
    for (Index at = first; at < limit; ++at) {
      if (pair_at(at) == pair && (best == kNone || distance(at) < distance(best))) best = at;
    }
    return best != kNone ? best : std::min(expected, limit - 1);
  }

  Cut judge(std::vector<Index> anchors) const {
    const auto pieces = static_cast<Index>(anchors.size() - 1);
    const auto contents = [&](Index row) { return tokens_.hash(anchors[row], anchors[row + 1]); };
    const auto length = [&](Index row) { return anchors[row + 1] - anchors[row]; };
    model::KeyedRows<1, Index> counts;
    Index usual = 0;
    for (Index row = 0, most = 0; row < pieces; ++row) {
      const Index count = ++counts[{model::key_part(contents(row))}];
      if (count > most) usual = row;
      most = std::max(most, count);
    }
    Cut cut{.first_usual = usual, .last_usual = usual, .period = length(usual)};
    // Where shapes vary from step to step so do the kernels, but hardly their number. That is weaker evidence.
    const bool varying = counts[{model::key_part(contents(usual))}] < std::max<Index>(2, pieces / 2) &&
                         cut.period >= kShortestVaryingPiece;
    Index alike = 0;
    for (Index row = 0; row < pieces; ++row) {
      const bool same = contents(row) == contents(usual);
      alike += same || (varying && length(row) * 10 >= cut.period * 9 && length(row) * 10 <= cut.period * 11);
      if (same) cut.first_usual = std::min(cut.first_usual, row);
      if (same) cut.last_usual = row;
    }
    const Index spanned = anchors.back() - anchors.front();
    cut.purity = alike < 2 ? 0 : std::min(1.0, 1.0 * alike * cut.period / spanned) * (varying ? 0.7 : 1);
    const double work = share_of(tokens_.kernel_ns(anchors.front(), anchors.back()), tokens_.kernel_ns(0, size()));
    cut.coverage = std::min(1.0, (1.0 * spanned / size() + work) / 2 * (pieces + 1) / pieces);
    for (Index at = anchors[usual]; at < anchors[usual + 1]; ++at) {
      cut.syncs |= tokens_.syncs(at);
      cut.downloads |= tokens_.downloads(at);
    }
    cut.anchors = std::move(anchors);
    return cut;
  }

  const Tokens& tokens_;
};

/// The innermost loop that is complete in itself, of cuts ordered by period.
const Cut* choose_cut(const std::vector<Cut>& cuts, std::size_t fewest_without_sync) {
  const Cut* best = nullptr;
  for (const Cut& cut : cuts) {
    const bool usable = cut.purity >= kLeastPurity && cut.coverage >= kLeastCoverage;
    if (usable && (best == nullptr || cut.score() > best->score())) best = &cut;
  }
  if (best == nullptr) return nullptr;
  const Cut* chosen = nullptr;
  for (const Cut& cut : cuts) {
    if (cut.purity < std::min(kPure, best->purity) || cut.score() < 0.7 * best->score()) continue;
    // A loop that waits for its results is an iteration even if something rare, such as logging, recurs around it.
    if (chosen != nullptr && chosen->syncs && chosen->downloads) break;
    if (chosen == nullptr || (cut.syncs && cut.purity > chosen->purity)) chosen = &cut;
  }
  return chosen->syncs || chosen->anchors.size() >= fewest_without_sync ? chosen : nullptr;
}

}  // namespace

Tokens::Tokens(std::size_t most) {
  hashes_.reserve(most + 1);
  times_.reserve(most + 1);
  calls_.reserve(most);
  kinds_.reserve(most);
}

Repetitions find_repetitions(const Tokens& tokens, std::size_t fewest, std::size_t fewest_without_sync) {
  const Sequence sequence(tokens);
  const std::vector<Cut> cuts = sequence.cuts(fewest);
  const Cut* cut = choose_cut(cuts, fewest_without_sync);
  return cut == nullptr ? Repetitions{} : Repetitions{sequence.boundaries(*cut), cut->syncs && cut->downloads};
}

}  // namespace whywait::analysis
