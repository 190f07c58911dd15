#include "analyzer/job/pace.hpp"

#include <cmath>

namespace whywait::job {
namespace {

using analysis::share_of;

constexpr std::size_t kStretches = 8;
constexpr std::size_t kLeastForSpread = 4;
constexpr double kDeviationsPerMad = 1.4826;

double middle(const std::vector<double>& values) {
  std::vector<double> negated;
  negated.reserve(values.size());
  for (const double value : values) negated.push_back(-value);
  return (analysis::median(values) - analysis::median(negated)) / 2;
}

std::vector<double> stretch_means(const std::vector<model::Interval>& spans) {
  const std::size_t stretches = std::min(kStretches, spans.size());
  std::vector<double> means;
  for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
    const std::size_t from = stretch * spans.size() / stretches, to = (stretch + 1) * spans.size() / stretches;
    double total = 0;
    for (std::size_t row = from; row < to; ++row) total += static_cast<double>(spans[row].length());
    means.push_back(total / static_cast<double>(to - from));
  }
  return means;
}

}  // namespace

std::optional<Pace> measure_pace(const analysis::Result& result) {
  if (!result.iterations || result.iterations->spans.empty()) return std::nullopt;
  const std::vector<model::Interval>& spans = result.iterations->spans;
  const analysis::Rhythm& rhythm = result.iterations->rhythm;
  const double untraced = share_of(result.untraced_steady_ns, result.steady_ns);
  double total = 0;
  for (const model::Interval& span : spans) total += static_cast<double>(span.length());

  std::vector<double> means = stretch_means(spans);
  const double usual = middle(means);
  Pace pace{.iteration_ns = untraced * share_of(total, spans.size()),
            .median_ns = untraced * usual,
            .gap_ns = share_of(rhythm.gaps_ns, spans.size()),
            .with_gaps = rhythm.gaps_count,
            .idle_ns = static_cast<double>(rhythm.idle_ns),
            .warm_up = rhythm.warm_up};
  // The spans hold the gaps, except those of --range.
  if (result.scope.range.empty()) pace.iteration_ns = std::max(0.0, pace.iteration_ns - pace.gap_ns);
  if (pace.with_gaps) pace.iteration_ns += pace.gap_ns;
  for (const model::Time length : rhythm.slow_start)
    pace.slow_start_ns.push_back(untraced * static_cast<double>(length));
  for (double& mean : means) mean = std::abs(mean - usual);
  if (means.size() >= kLeastForSpread) pace.spread = share_of(kDeviationsPerMad * middle(means), usual);
  return pace;
}

}  // namespace whywait::job
