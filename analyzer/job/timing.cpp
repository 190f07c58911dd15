#include "analyzer/job/timing.hpp"

#include <cmath>
#include <set>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::job {
namespace {

using analysis::Cause;
using analysis::share_of;

// Runs differ by more than their iterations do, however many those are: each process has its own clock speeds, cores
// and memory placement. So the noise has a floor, which is higher for the time that the host or the link decides.
constexpr double kDeviceNoise = 0.02;
constexpr double kHostNoise = 0.20;
constexpr double kLinkNoise = 0.10;
constexpr double kSpreadsOfNoise = 2;
constexpr double kUnknownSpread = 0.03;

constexpr double kOtherCut = 1.4;  // The ratio of iteration counts at which the same work was cut up differently.
constexpr std::array kSourceKeys{"whywait", "nsys", "kineto"};

bool host_decides(Cause cause) { return cause <= Cause::HostWork; }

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
  return std::min(1.0, std::max(gained, share_of(stalled, member.result.devices.size())));
}

double link_share(const analysis::Result& result) {
  Time busiest = 0;
  for (const analysis::DeviceResult& device : result.devices)
    busiest = std::max({busiest, device.union_ns[model::OpKind::H2D], device.union_ns[model::OpKind::D2H]});
  return std::min(1.0, share_of(busiest, result.steady_ns + (result.range.empty() ? result.startup_ns : 0)));
}

std::string gpu_models(const Job& job) {
  std::set<std::string> names;
  for (const Member& member : job.members) {
    for (const analysis::DeviceResult& device : member.result.devices) names.insert(device.properties.name);
  }
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

bool iterates(const Member& member) { return member.pace && member.result.iterations->fill_window; }

bool within(double a, double b, double ratio) { return a <= ratio * b && b <= ratio * a; }

}  // namespace

Timing time_job(const Job& job) {
  const bool per_iteration = std::all_of(job.members.begin(), job.members.end(), iterates);
  const auto time_of = [&](const Member& member) {
    return per_iteration ? member.pace->iteration_ns : static_cast<double>(member.result.untraced_steady_ns);
  };
  const Member& slowest = *std::max_element(job.members.begin(), job.members.end(),
                                            [&](const Member& a, const Member& b) { return time_of(a) < time_of(b); });
  const analysis::Result& result = slowest.result;
  Timing timing{.gpu = gpu_models(job),
                .source = result.identity.source,
                .steady_ns = static_cast<double>(result.untraced_steady_ns)};
  for (const analysis::DeviceResult& device : result.devices) timing.kernels += device.kernels;
  if (per_iteration) {
    timing.iteration = result.iterations->name;
    timing.iterations = result.iterations->spans.size();
    timing.iteration_ns = slowest.pace->iteration_ns;
  }
  const double spread = per_iteration ? slowest.pace->spread.value_or(kUnknownSpread) : kUnknownSpread;
  const double floor = kDeviceNoise + std::max(kHostNoise * host_share(slowest), kLinkNoise * link_share(result));
  timing.noise = std::hypot(floor, kSpreadsOfNoise * spread);
  return timing;
}

TimeChange compare_times(const Timing& before, const Timing& after, std::optional<double> noise) {
  TimeChange times{.before_ns = before.steady_ns, .after_ns = after.steady_ns};
  const bool same_marker = before.iteration == after.iteration;
  const bool cut_differently = (!same_marker || before.iteration.empty()) &&
                               within(before.kernels, after.kernels, 1.1) &&
                               !within(before.iterations, after.iterations, kOtherCut);
  if (before.iterations > 0 && after.iterations > 0 && !cut_differently) {
    times = {same_marker && !before.iteration.empty() ? before.iteration : "iteration", before.iteration_ns,
             after.iteration_ns};
    if (!same_marker) times.caveat = "The runs' iterations are marked differently; --range chooses the same in both.";
  } else if (before.iterations > 0 || after.iterations > 0) {
    times.caveat = "The runs do not repeat the same iteration, so their steady parts are compared whole.";
  }
  times.noise_ns = noise ? *noise * times.before_ns
                         : std::hypot(before.noise * times.before_ns, after.noise * times.after_ns) / std::sqrt(2.0);
  const double difference = times.after_ns - times.before_ns;
  if (std::abs(difference) > times.noise_ns) times.change = difference < 0 ? Change::Faster : Change::Slower;
  return times;
}

std::string_view source_key(model::Source source) { return kSourceKeys[static_cast<std::size_t>(source)]; }

std::optional<model::Source> source_from_key(std::string_view key) {
  const auto* const found = std::find(kSourceKeys.begin(), kSourceKeys.end(), key);
  if (found == kSourceKeys.end()) return std::nullopt;
  return static_cast<model::Source>(found - kSourceKeys.begin());
}

}  // namespace whywait::job
