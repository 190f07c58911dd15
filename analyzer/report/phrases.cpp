#include "analyzer/report/phrases.hpp"

#include <algorithm>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/tunables.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::report {
namespace {

using analysis::Result;
using analysis::share_of;

std::string_view last_component(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool by_iteration(const Result& result) { return result.iterations && result.iterations->fill_window; }

std::string iteration_noun(const Result& result) {
  const std::string& name = result.iterations->name;
  return name.empty() || name.size() > 16 ? "iteration" : name;
}

}  // namespace

std::string process_title(const Result& result) {
  const model::Identity& identity = result.identity;
  const std::string_view command = identity.command;
  const std::size_t space = std::min(command.size(), command.find(' '));
  std::string title(command.empty() ? last_component(identity.path) : last_component(command.substr(0, space)));
  title += command.substr(space, 48 < command.size() - space ? command.rfind(' ', space + 48) - space : command.size());
  if (!identity.label.empty()) title += format("  [{}]", identity.label);
  if (identity.rank) title += format("  rank {}", *identity.rank);
  if (identity.pid) title += format("  pid {}", *identity.pid);
  return title;
}

std::string device_title(const model::Device& device) {
  std::string facts;
  const auto add = [&](const std::string& fact) { facts += (facts.empty() ? "" : ", ") + fact; };
  if (device.sm_count) add(format("{} SMs", *device.sm_count));
  if (device.copy_engines) add(count_text(std::max(0, *device.copy_engines), "copy engine"));
  if (device.pcie_generation && device.pcie_width)
    add(format("PCIe {} x{}", *device.pcie_generation, *device.pcie_width));
  const std::string name =
      device.name.empty() ? format("GPU {}", device.id) : format("GPU {}: {}", device.id, device.name);
  return facts.empty() ? name : format("{} ({})", name, facts);
}

std::string window_sentence(const Result& result) {
  std::string text = format("Window {}", duration_text(result.window_ns));
  if (result.range_count) text += format(" in {} of \"{}\"", count_text(*result.range_count, "instance"), result.range);
  if (result.startup_ns > 0)
    text += format(", {} {} {} start-up", result.range_count ? "after" : "of which", duration_text(result.startup_ns),
                   result.range_count ? "of" : "is");
  if (result.idle_ns > result.window_ns / 100)
    text += format("{} {} lies between or after the iterations", result.startup_ns > 0 ? " and" : ", of which",
                   duration_text(result.idle_ns));
  if (!result.iterations) return text + ".";
  const analysis::Iterations& iterations = *result.iterations;
  const std::string count = iterations.name.empty() ? count_text(iterations.spans.size(), "iteration")
                                                    : format("{} x \"{}\"", iterations.spans.size(), iterations.name);
  return format("{}. {}: median {}, worst {}.", text, count, duration_text(iterations.median_ns),
                duration_text(iterations.worst_ns));
}

std::vector<std::string> all_warnings(const Result& result) {
  std::vector<std::string> warnings;
  if (!result.complete) warnings.emplace_back("This trace is incomplete: every figure covers only what was recorded.");
  if (result.lost_records > 0)
    warnings.push_back(format("{} lost or invalid, so some waits may be blamed wrongly.",
                              count_text(result.lost_records, "record was", "records were")));
  warnings.insert(warnings.end(), result.warnings.begin(), result.warnings.end());
  return warnings;
}

std::string change_text(const Result& result, model::Time before_ns, model::Time after_ns) {
  const double before = analysis::per_iteration(result, before_ns), after = analysis::per_iteration(result, after_ns);
  return format("{} -> {}{} (-{}{})", duration_text(before), duration_text(after),
                by_iteration(result) ? " per " + iteration_noun(result) : "",
                percent_text(share_of(before - after, before)),
                result.idle_ns > result.steady_ns ? ", idle time aside" : "");
}

std::string gain_text(const Result& result, const analysis::Finding& finding) {
  const auto each = [&](model::Time gain) {
    return duration_text(by_iteration(result) ? share_of(gain, result.iterations->spans.size()) : gain);
  };
  if (finding.upper_bound) return format("gain at most {}, as it depends on the other ranks", each(finding.gain_ns));
  return format("gain {} to {}", each(finding.gain_low_ns), each(finding.gain_high_ns));
}

std::string site_text(const analysis::Place& place) {
  const std::string inside = place.library.empty() ? "" : format(" in {}", place.library);
  return format("{} {}{} x{}", place.label, place.api, inside, place.count);
}

std::string_view pairing_key(analysis::Pairing pairing) {
  return std::array{"copy_compute", "h2d_d2h", "collective_compute",
                    "compute_compute"}[static_cast<std::size_t>(pairing)];
}

std::string_view pairing_title(analysis::Pairing pairing) {
  return std::array{"copy with compute", "H2D with D2H", "collective with compute",
                    "kernel with kernel"}[static_cast<std::size_t>(pairing)];
}

std::string_view bound_key(analysis::Bound bound) {
  return std::array{"sms", "link", "launches", "host_work", "collectives", "waits"}[static_cast<std::size_t>(bound)];
}

std::string_view safety_key(analysis::Safety safety) {
  return std::array{"keeps_order", "no_shared_data_seen", "unchecked"}[static_cast<std::size_t>(safety)];
}

std::string_view safety_text(analysis::Safety safety) {
  return std::array{"keeps every ordering", "no shared data seen", "unchecked"}[static_cast<std::size_t>(safety)];
}

std::string relation_text(const analysis::Finding& finding) {
  std::string text;
  for (const auto& [lead, numbers] :
       {std::pair("; on top of ", &finding.on_top_of), {"; instead of ", &finding.instead_of}}) {
    for (std::size_t at = 0; at < numbers->size(); ++at)
      text += format("{}{}", at == 0 ? lead : " and ", (*numbers)[at]);
  }
  return text;
}

std::string dismissed_text(const Result& result, const analysis::Dismissed& dismissed) {
  return format("{}{}{}: {} {}.{}", dismissed.fix, dismissed.where.empty() ? "" : ", at ", dismissed.where,
                dismissed.refused ? "would gain" : "gains",
                percent_text(share_of(dismissed.gain_ns, result.untraced_steady_ns)),
                dismissed.refused || dismissed.gain_ns >= analysis::kLeastGain * result.untraced_steady_ns
                    ? " " + dismissed.reason
                    : "");
}

std::string_view dismissed_title(bool refused) { return refused ? "Not safe to change" : "Not worth changing"; }

std::vector<std::pair<std::string, std::string>> combined_gains(const Result& result) {
  std::vector<std::pair<std::string, std::string>> gains;
  const auto stacked = [](const analysis::Finding& finding) { return !finding.on_top_of.empty(); };
  if (std::none_of(result.findings.begin(), result.findings.end(), stacked)) return gains;
  if (result.best_ns < result.untraced_ns)
    gains.emplace_back("With all that keep the program's order:",
                       change_text(result, result.untraced_ns, result.best_ns));
  if (result.best_conditional_ns < result.best_ns)
    gains.emplace_back("With all of them:", change_text(result, result.untraced_ns, result.best_conditional_ns));
  return gains;
}

std::string quality_sentence(const Result& result) {
  double stalled = 0, unknown = 0;
  for (const analysis::DeviceResult& device : result.devices) {
    for (const model::Time time : device.stalls_ns.values) stalled += static_cast<double>(time);
    unknown += static_cast<double>(device.stalls_ns[analysis::Cause::Unknown]);
  }
  const analysis::ReplayQuality& replay = result.replay;
  std::string text = replay.held_out_error
                         ? format("Calibrated on the first half of the iterations, the replay misses the others by {}.",
                                  percent_text(*replay.held_out_error))
                         : "There are too few iterations to test the replay on some that it was not calibrated on.";
  if (replay.sampled < 0.995)
    text += format(" Fixes are scored on a sample of {} of this trace.", percent_text(replay.sampled));
  text += format(" {} of the time is anchored, and {} of stall time is unexplained.", percent_text(replay.anchored),
                 percent_text(share_of(unknown, stalled)));
  const double cost = share_of(result.steady_ns - result.untraced_steady_ns, result.steady_ns);
  if (cost < 0.005) return text;
  text += format(" Predictions leave out the tracer's own cost, {} of the time", percent_text(cost));
  if (result.tracer_cost_measured) return text + ".";
  return text + (result.identity.source == model::Source::Native
                     ? ", going by usual figures; `whywait probe` measures this machine's."
                     : ", going by usual figures.");
}

}  // namespace whywait::report
