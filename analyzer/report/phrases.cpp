#include "analyzer/report/phrases.hpp"

#include <algorithm>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/job/member.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::report {
namespace {

using analysis::Phase;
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
  std::string title = analysis::shortened(
      std::string(command.empty() ? last_component(identity.path) : last_component(command.substr(0, space))));
  title += command.substr(space, 48 < command.size() - space ? command.rfind(' ', space + 48) - space : command.size());
  if (!identity.label.empty()) title += format("  [{}]", analysis::shortened(identity.label));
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

std::string pace_text(const Result& result) {
  if (result.window.empty() && result.window_ns == 0) return "";
  std::string text;
  if (by_iteration(result)) {
    const std::size_t count = result.iterations->spans.size();
    const std::string& name = result.iterations->name;
    text = format("{}, {}{}",
                  name.empty() ? count_text(count, "iteration")
                               : format("{} x \"{}\"", number_text(count), analysis::shortened(name)),
                  duration_text(share_of(result.steady_ns, count)), count == 1 ? "" : " each");
    if (!result.iterations->rhythm.gaps_count && !result.range_count) text += " without its idle time";
  } else if (result.range_count) {
    text = format("{} in \"{}\"", duration_text(result.steady_ns), result.scope.range);
  } else {
    const auto is_pipeline = [](const Phase& phase) { return phase.judged && phase.kind == Phase::Kind::Pipeline; };
    text = format("one {} of {}",
                  std::any_of(result.phases.begin(), result.phases.end(), is_pipeline) ? "pipeline" : "pass",
                  duration_text(result.steady_ns));
  }
  const int phases = job::count_phases(result);
  return phases > 1 ? format("{} (phase {} of {})", text, job::judged_phase(result), phases) : text;
}

std::string_view phase_key(Phase::Kind kind) {
  return std::array{"startup", "loop", "pipeline", "pass", "between", "results"}[static_cast<std::size_t>(kind)];
}

std::string phase_name(const Phase& phase) {
  const std::string range = phase.range.empty() ? "" : format(" \"{}\"", phase.range);
  const std::string kernel = phase.kernel.empty() || !phase.range.empty() ? "" : format(" ({})", phase.kernel);
  switch (phase.kind) {
    case Phase::Kind::StartUp: return "start-up" + range;
    case Phase::Kind::Loop:
      return format("a loop of {}{}{}", number_text(phase.rounds), range.empty() ? "" : " x" + range, kernel);
    case Phase::Kind::Pipeline: return format("a pipeline{} of {}{}", range, count_text(phase.rounds, "chunk"), kernel);
    case Phase::Kind::Pass: return format("one pass{}{}", range, kernel);
    case Phase::Kind::Between: return "checking or preparing" + range;
    default: return "reading or checking results" + range;
  }
}

std::string_view work_title(model::OpKind kind) {
  return std::array{"kernels",       "collectives", "uploads (H2D)", "downloads (D2H)",
                    "device copies", "peer copies", "memsets"}[static_cast<std::size_t>(kind)];
}

std::vector<std::string> error_sentences(const Result& result) {
  std::vector<std::pair<const analysis::FailedCalls*, std::uint64_t>> codes;
  for (const analysis::FailedCalls& failed : result.errors) {
    auto same =
        std::find_if(codes.begin(), codes.end(), [&](const auto& row) { return row.first->code == failed.code; });
    if (same == codes.end()) same = codes.insert(same, {&failed, 0});
    same->second += failed.first.count;
  }
  std::vector<std::string> sentences;
  sentences.reserve(codes.size());
  for (const auto& [failed, count] : codes) {
    sentences.push_back(format("{} returned {} ({}){} {} ({}).", count_text(count, "call"), failed->name, failed->code,
                               count == 1 ? ":" : ", first", failed->first.api, failed->first.label));
  }
  return sentences;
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
  return format("{} -> {}{} (-{})", duration_text(before), duration_text(after),
                by_iteration(result) ? " per " + iteration_noun(result) : "",
                percent_text(share_of(before - after, before)));
}

std::string gain_text(const Result& result, const analysis::Finding& finding) {
  const auto each = [&](model::Time gain) {
    return duration_text(by_iteration(result) ? share_of(gain, result.iterations->spans.size()) : gain);
  };
  if (finding.is_ceiling()) return format("gain at most {}, if all of that time goes", each(finding.gain_ns));
  if (finding.upper_bound) return format("gain at most {}, as it depends on the other ranks", each(finding.gain_ns));
  return format("gain {} to {}", each(finding.gain_low_ns), each(finding.gain_high_ns));
}

std::string site_text(const analysis::Place& place) {
  if (place.api.empty())
    return place.line == 0 || place.function.empty() ? place.label : format("{} in {}", place.label, place.function);
  const std::string inside = place.library.empty() ? "" : format(" in {}", place.library);
  return format("{} {}{} x{}", place.label, place.api, inside, place.count);
}

std::string state_text(const analysis::HostTime& row) {
  const bool is_vague = row.state == model::HostState::Waiting || row.state == model::HostState::Blocked;
  return is_vague && !row.blocked_in.empty() ? "in " + row.blocked_in : std::string(analysis::state_key(row.state));
}

std::string host_code_text(const analysis::HostTime& row) {
  const analysis::Place& place = row.place;
  // A table cuts the end off a long row, which says more than the function of a line that is given.
  constexpr std::size_t kRoomForNames = 55;
  const bool fits =
      row.inside.empty() || place.label.size() + place.function.size() + row.inside.size() <= kRoomForNames;
  const bool names_function = fits && row.names_function();
  return format("{}{}{}{}{}", place.label, names_function ? " in " : "", names_function ? place.function : "",
                row.inside.empty() ? "" : " > ", row.inside);
}

std::string_view pairing_key(analysis::Pairing pairing) {
  return std::array{"copy_compute", "h2d_d2h", "collective_compute",
                    "compute_compute"}[static_cast<std::size_t>(pairing)];
}

std::string_view pairing_title(analysis::Pairing pairing) {
  return std::array{"copy with compute", "H2D with D2H", "collective with compute",
                    "kernel with kernel"}[static_cast<std::size_t>(pairing)];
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
       {std::pair("; on top of fix ", &finding.on_top_of), {"; instead of fix ", &finding.instead_of}}) {
    for (std::size_t at = 0; at < numbers->size(); ++at)
      text += format("{}{}", at == 0 ? lead : " and ", (*numbers)[at]);
  }
  return text;
}

}  // namespace whywait::report
