#include "analyzer/job/timing.hpp"

#include <cmath>
#include <set>
#include <span>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::job {
namespace {

using analysis::Cause;
using analysis::share_of;

// Runs differ by more than their iterations do, however many those are: each process has its own clock speeds, cores
// and memory placement. So the noise has a floor, which is higher for the time that the host or the link decides.
constexpr double kDeviceNoise = 0.02;
constexpr double kHostNoise = 0.23;
constexpr double kLinkNoise = 0.10;
constexpr double kSpreadsOfNoise = 2;
constexpr double kUnknownSpread = 0.03;
constexpr double kPhaseNoise = 0.1;  // A small phase may be start-up in one run and not in the next.
constexpr double kMostNoise = 0.25;  // A gate that lets more through is none.

constexpr double kOtherCut = 1.4;  // The ratio of iteration counts at which the same work was cut up differently.
constexpr double kAboutAsMuch = 1.1;
constexpr double kBuryingGap = 4;
constexpr double kIdleAllowed = 2;  // Times the baseline's, which is as irregular as anything is.
constexpr std::array kSourceKeys{"whywait", "nsys", "kineto"};

bool host_decides(Cause cause) {
  return cause <= Cause::HostWork || cause == Cause::HostCallback || cause == Cause::PageFaults;
}

/// The share of the time that depends on the host's speed: what the GPU waits for it, or what fixing it would gain.
double host_share(const Member& member) {
  double stalled = 0, gained = 0;
  for (const analysis::DeviceResult& device : member.result.devices) {
    for (const Cause cause : analysis::kAllCauses) {
      if (host_decides(cause)) stalled += stall_share(member, device, cause);
    }
  }
  for (const analysis::Finding& finding : member.result.findings) {
    if (host_decides(finding.cause))
      gained = std::max(gained, share_of(finding.gain_ns, member.result.untraced_steady_ns));
  }
  const double gaps =
      member.pace && member.pace->with_gaps ? share_of(member.pace->gap_ns, member.pace->iteration_ns) : 0;
  return std::min(1.0, std::max({gained, gaps, share_of(stalled, member.result.devices.size()),
                                 path_share(member.result, analysis::Bound::PageFaults)}));
}

double link_share(const analysis::Result& result) {
  Time busiest = 0;
  for (const analysis::DeviceResult& device : result.devices)
    busiest =
        std::max({busiest, device.steady.union_ns[model::OpKind::H2D], device.steady.union_ns[model::OpKind::D2H]});
  return std::min(1.0, share_of(busiest, result.steady_ns));
}

std::string gpu_text(const Job& job) {
  std::string text;
  for (const std::string& name : gpu_models(job.members)) text += (text.empty() ? "" : ", ") + name;
  return text;
}

bool iterates(const Member& member) { return member.pace && member.result.iterations->fill_window; }

bool within(double a, double b, double ratio) { return a <= ratio * b && b <= ratio * a; }

double estimate_noise(const Member& member, const Timing& timing) {
  const double floor = kDeviceNoise + std::max(kHostNoise * host_share(member), kLinkNoise * link_share(member.result));
  const Pace& pace = timing.pace;
  // What rare slow iterations add to this run's mean, they may add more or less of to the next one's.
  const double mean = pace.iteration_ns - (pace.with_gaps && !member.result.scope.range.empty() ? pace.gap_ns : 0);
  const double hiccups = share_of(std::max(0.0, mean - pace.median_ns), pace.iteration_ns);
  return std::min(kMostNoise, std::hypot(floor, kSpreadsOfNoise * pace.spread.value_or(kUnknownSpread), hiccups));
}

std::vector<std::string> failed_calls(const Job& job) {
  std::set<std::string> apis;
  for (const Member& member : job.members) {
    for (const analysis::FailedCalls& failed : member.result.errors) apis.insert(failed.first.api);
  }
  return {apis.begin(), apis.end()};
}

double time_other_phases(const analysis::Result& result) {
  double total = 0;
  for (const analysis::Phase& phase : result.phases) {
    const bool counts = phase.number != 0 || (phase.kind == analysis::Phase::Kind::Between && !result.iterations);
    if (counts && !phase.judged) total += static_cast<double>(phase.when.length());
  }
  return total;
}

double step_alone(const Pace& pace) { return pace.iteration_ns - (pace.with_gaps ? pace.gap_ns : 0); }

/// The mean iteration of `after`, with all that `before` has in its own: what a slowdown has made look like warm-up or
/// like waiting is counted.
double mean_as(const Timing& before, const Timing& after) {
  const Pace &base = before.pace, &own = after.pace;
  auto count = static_cast<double>(after.iterations);
  double total = count * (step_alone(own) + (base.with_gaps ? own.gap_ns : 0));
  if (base.with_gaps) total += std::max(0.0, own.idle_ns - kIdleAllowed * base.idle_ns);
  const std::size_t beyond =
      std::min<std::size_t>(own.slow_start_ns.size(), own.warm_up - std::min(own.warm_up, base.warm_up));
  for (const double length : std::span(own.slow_start_ns).last(beyond)) total += length, ++count;
  return total / count;
}

double all_iterations(const Timing& timing) { return static_cast<double>(timing.iterations + timing.pace.warm_up); }

bool is_cut_differently(const Timing& before, const Timing& after) {
  if (before.iteration == after.iteration && !before.iteration.empty()) return false;
  if (within(before.iterations, after.iterations, kOtherCut)) return false;
  if (before.first_format || after.first_format) return within(before.kernels, after.kernels, kAboutAsMuch);
  return !within(before.work.kernels / before.iterations, after.work.kernels / after.iterations, kOtherCut);
}

TimeChange compare_iterations(const Timing& before, const Timing& after) {
  const bool same_marker = before.iteration == after.iteration;
  TimeChange times{same_marker && !before.iteration.empty() ? before.iteration : "iteration"};
  const bool by_median = before.first_format || after.first_format;
  times.before_ns = by_median ? before.pace.median_ns : before.pace.iteration_ns;
  times.after_ns = by_median ? after.pace.median_ns : mean_as(before, after);
  // Format 1 left out the gaps that bury a step, and a saved result cannot be cut again.
  if (before.first_format && !after.first_format && after.pace.gap_ns > kBuryingGap * step_alone(after.pace))
    times.after_ns = step_alone(after.pace);
  if (!same_marker) {
    times.caveat = "The runs' iterations are marked differently; --range chooses the same in both.";
  } else if (!by_median && after.phases > before.phases &&
             kAboutAsMuch * all_iterations(after) < all_iterations(before)) {
    times.caveat = "Part of the loop has become a phase of its own, which is not compared.";
  }
  times.comparable = times.caveat.empty();
  return times;
}

TimeChange compare_whole(const Timing& before, const Timing& after) {
  TimeChange times{.before_ns = before.steady_ns, .after_ns = after.steady_ns};
  const bool by_median = before.first_format || after.first_format;
  const auto judged_share = [](const Timing& timing) { return share_of(timing.work.kernels, timing.kernels); };
  if (before.iterations > 0 || after.iterations > 0) {
    times.caveat = "The runs do not repeat the same iteration, so their steady parts are compared whole.";
    times.comparable = kAboutAsMuch * static_cast<double>(after.kernels) >= static_cast<double>(before.kernels);
    if (by_median) return times;
    if (after.iterations > 0) times.after_ns = mean_as(before, after) * static_cast<double>(after.iterations);
    // A longer iteration leaves more of the same run to its warm-up.
    if (judged_share(after) > 0 && judged_share(before) > 0)
      times.after_ns *= judged_share(before) / judged_share(after);
  }
  // Host work that has grown in the middle of a pass makes one side of it look like start-up or a self-check.
  if (!by_median && before.iterations + after.iterations == 0 && after.phases == before.phases &&
      after.kernels == before.kernels && after.work.kernels < before.work.kernels)
    times.after_ns += std::max(0.0, after.outside_ns - before.outside_ns);
  return times;
}

void settle(TimeChange& times, double noise_ns) {
  times.noise_ns = noise_ns;
  const double difference = times.after_ns - times.before_ns;
  if (std::abs(difference) > noise_ns) times.change = difference < 0 ? Change::Faster : Change::Slower;
}

/// `judged` with the time of the other phases, which is known less well.
TimeChange with_other_phases(const Timing& before, const Timing& after, const TimeChange& judged,
                             std::optional<double> noise) {
  const double count = judged.unit.empty() ? 1 : static_cast<double>(before.iterations);
  // A run of more iterations may have more of them in its other loops too.
  const double longer = judged.unit.empty() ? 1 : std::max(1.0, all_iterations(after) / all_iterations(before));
  const auto other_share = [](const Timing& timing) {
    return percent_text(share_of(timing.other_phases_ns, timing.other_phases_ns + timing.steady_ns));
  };
  TimeChange times{
      .before_ns = count * judged.before_ns + before.other_phases_ns,
      .after_ns = count * judged.after_ns + after.other_phases_ns / longer,
      .caveat =
          format("All phases are compared together, and those beside the judged one take {} of the time, against {}.",
                 other_share(after), other_share(before))};
  settle(times, noise ? *noise * times.before_ns
                      : count * std::max(judged.noise_ns, kPhaseNoise * judged.before_ns) +
                            kMostNoise * before.other_phases_ns);
  return times;
}

}  // namespace

Timing time_job(const Job& job) {
  const bool per_iteration = std::all_of(job.members.begin(), job.members.end(), iterates);
  const auto time_of = [&](const Member& member) {
    return per_iteration ? member.pace->iteration_ns : static_cast<double>(member.result.untraced_steady_ns);
  };
  const Member& slowest = *std::max_element(job.members.begin(), job.members.end(),
                                            [&](const Member& a, const Member& b) { return time_of(a) < time_of(b); });
  const analysis::Result& result = slowest.result;
  Timing timing{.gpu = gpu_text(job),
                .source = result.identity.source,
                .steady_ns = static_cast<double>(result.untraced_steady_ns),
                .first_format = result.scope.first_format,
                .phase = judged_phase(result),
                .phases = count_phases(result),
                .other_phases_ns = time_other_phases(result),
                .with_other_phases = result.scope.phase == 0,
                .outside_ns = static_cast<double>(result.window_ns - result.steady_ns),
                .failed_calls = failed_calls(job)};
  for (const analysis::DeviceResult& device : result.devices) {
    timing.kernels += device.window.kernels;
    timing.work.kernels += static_cast<double>(device.steady.kernels);
    timing.work.threads += device.steady.threads;
    timing.work.bytes += static_cast<double>(device.steady.h2d.bytes) + static_cast<double>(device.steady.d2h.bytes);
  }
  if (per_iteration) {
    timing.iteration = result.iterations->name;
    timing.iterations = result.iterations->spans.size();
    timing.pace = *slowest.pace;
  }
  timing.noise = estimate_noise(slowest, timing);
  return timing;
}

TimeChange compare_times(const Timing& before, const Timing& after, std::optional<double> noise) {
  const bool alike = before.iterations > 0 && after.iterations > 0 && !is_cut_differently(before, after);
  TimeChange times = alike ? compare_iterations(before, after) : compare_whole(before, after);
  settle(times, noise.value_or(before.noise) * times.before_ns);
  if (!before.first_format && !after.first_format && before.with_other_phases &&
      before.other_phases_ns + after.other_phases_ns > 0) {
    TimeChange whole = with_other_phases(before, after, times, noise);
    whole.comparable = times.comparable || whole.change == Change::Slower;
    const bool cut_anew = !alike && before.phases != after.phases;
    if (cut_anew || (whole.change == Change::Slower && times.change != Change::Slower)) return whole;
  }
  // A slowdown that shows has not hidden.
  times.comparable |= times.change == Change::Slower && before.iteration == after.iteration;
  return times;
}

std::vector<std::string> compare_work(const Timing& before, const Timing& after, const TimeChange& time) {
  std::vector<std::string> changes;
  const auto compare = [&](double was, double is, double least, const auto& amount, std::string_view what) {
    if (!within(was, is, kAboutAsMuch) && std::abs(was - is) >= least)
      changes.push_back(format("{} -> {} {}", amount(was), amount(is), what));
  };
  const auto number = [](double value) {
    return value < 100 ? format("{:.3g}", value) : number_text(std::llround(std::min(value, 1e18)));
  };
  const bool stored = before.first_format || after.first_format;
  const bool each = !time.unit.empty();
  // The first or the last iteration may go unrecognised.
  if (each && stored) compare(before.iterations, after.iterations, 3, number, "iterations");
  if (each && !stored) {
    compare(all_iterations(before), all_iterations(after), 2, number,
            format("iterations, which take {} -> {} in all", duration_text(time.before_ns * all_iterations(before)),
                   duration_text(time.after_ns * all_iterations(after))));
  }
  if (!each) compare(before.kernels, after.kernels, 1, number, "kernels");
  if (stored || (!each && (!changes.empty() || before.phases != after.phases))) return changes;

  const std::string per_unit = each ? " per " + time.unit : "";
  // Two steady parts that were cut differently hold different shares of the same run.
  const double was = each ? before.iterations : share_of(before.work.kernels, before.kernels);
  const double is = each ? after.iterations : share_of(after.work.kernels, after.kernels);
  if (each) compare(before.work.kernels / was, after.work.kernels / is, 0.5, number, "kernels" + per_unit);
  compare(share_of(before.work.threads, was), share_of(after.work.threads, is), 1, number, "GPU threads" + per_unit);
  compare(share_of(before.work.bytes, was), share_of(after.work.bytes, is), 1, bytes_text, "copied" + per_unit);
  return changes;
}

std::string compare_idle_time(const Timing& before, const Timing& after) {
  if (before.first_format || before.pace.with_gaps || before.iterations == 0 || after.iterations == 0) return "";
  const auto pause = [](const Timing& timing) {
    return timing.pace.gap_ns + share_of(timing.pace.idle_ns, timing.iterations);
  };
  if (pause(after) <= kOtherCut * pause(before)) return "";
  return format("The pauses between iterations, which count as idle and are not compared, grew from {} to {} each.",
                duration_text(pause(before)), duration_text(pause(after)));
}

std::string_view source_key(model::Source source) { return kSourceKeys[static_cast<std::size_t>(source)]; }

std::optional<model::Source> source_from_key(std::string_view key) {
  const auto* const found = std::find(kSourceKeys.begin(), kSourceKeys.end(), key);
  if (found == kSourceKeys.end()) return std::nullopt;
  return static_cast<model::Source>(found - kSourceKeys.begin());
}

}  // namespace whywait::job
