#include "analyzer/job/check.hpp"

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::job {
namespace {

using analysis::DeviceResult;
using analysis::share_of;
using model::InputError;

constexpr std::size_t kSitesNamed = 3;

struct Worst {
  const Member* member = nullptr;
  const DeviceResult* device = nullptr;
  double value = 0;
};

/// The GPU for which `value` is largest, among those that have one.
template <typename Value>
Worst worst_gpu(const Job& job, Value value) {
  Worst worst;
  for (const Member& member : job.members) {
    for (const DeviceResult& device : member.result.devices) {
      const std::optional<double> each = value(member, device);
      if (each && (worst.member == nullptr || *each > worst.value)) worst = {&member, &device, *each};
    }
  }
  return worst;
}

std::string whose(const Job& job, const Worst& worst) {
  std::string text = job.members.size() > 1 ? " in " + member_name(*worst.member) : "";
  return worst.member->result.devices.size() > 1 ? format("{} on GPU {}", text, worst.device->properties.id) : text;
}

/// The sites of the largest finding, or of the largest with this cause.
void blame_finding(Ruling& ruling, const analysis::Result& result, std::optional<analysis::Cause> cause) {
  for (const analysis::Finding& finding : result.findings) {
    if (cause && finding.cause != cause) continue;
    ruling.text += format(" Largest finding: {}.", finding.fix);
    ruling.sites = finding.sites;
    ruling.sites.resize(std::min(ruling.sites.size(), kSitesNamed));
    return;
  }
}

/// Format 1 set its overlap budgets on the whole window.
Ruling check_overlap(const Job& job, analysis::Pairing pairing, double least, bool first_format) {
  Ruling ruling{.budget = format("min_overlap.{}", overlap_key(pairing))};
  const Worst worst = worst_gpu(job, [&](const Member&, const DeviceResult& device) {
    const auto achieved = (first_format ? device.window : device.steady).overlap[pairing].achieved;
    return achieved ? std::optional(-*achieved) : std::nullopt;
  });
  if (worst.member == nullptr) {
    ruling.kept = false;
    ruling.text = format("The trace has no such work to overlap; the budget is at least {}.", share_setting(least));
    return ruling;
  }
  ruling.kept = -worst.value >= least;
  ruling.text =
      format("{}{}; the budget is at least {}.", percent_text(-worst.value), whose(job, worst), share_setting(least));
  if (!ruling.kept) blame_finding(ruling, worst.member->result, std::nullopt);
  return ruling;
}

Ruling check_stall(const Job& job, analysis::Cause cause, const StallLimit& limit) {
  const Worst worst = worst_gpu(job, [&](const Member& member, const DeviceResult& device) {
    const analysis::Result& result = member.result;
    // Work that is ready but held is stalled too, though other kernels run meanwhile.
    const double share = std::max(stall_share(member, device, cause),
                                  std::min(1.0, share_of(device.steady.held_ns[cause], result.steady_ns)));
    const double unit_ns = share_of(result.steady_ns, result.iterations ? result.iterations->spans.size() : 1);
    return limit.is_share ? share : share * unit_ns;
  });
  const analysis::Result& result = worst.member->result;
  Ruling ruling{format("max_stall.{}", cause_key(cause)), worst.value <= limit.value};
  const std::string amount = limit.is_share ? percent_text(worst.value) + " of the time"
                                            : duration_text(worst.value) + (result.iterations ? " per iteration" : "");
  ruling.text = format("{}{}; the budget is at most {}.", amount, whose(job, worst), limit_setting(limit));
  if (ruling.kept) return ruling;
  for (const analysis::StallGroup& group : worst.device->worst_stalls) {
    if (group.cause != cause) continue;
    ruling.text +=
        format(" Worst: {} waited for {}.", group.waiter.empty() ? "the GPU" : group.waiter, group.waited_for);
    break;
  }
  blame_finding(ruling, result, cause);
  return ruling;
}

/// Names the first error that the baseline did not have. Throws where work is missing for it.
std::string judge_new_errors(const Job& job, const Timing& baseline, bool other_work) {
  std::string first;
  for (const Member& member : job.members) {
    for (const analysis::FailedCalls& failed : member.result.errors) {
      if (baseline.first_format ||
          std::count(baseline.failed_calls.begin(), baseline.failed_calls.end(), failed.first.api) > 0)
        continue;
      const std::string error =
          format("{} ({}) returned {}, unlike in the baseline", failed.first.api, failed.first.label, failed.name);
      if (failed.loses_work || other_work) throw InputError(error + ", and work is missing");
      if (first.empty()) first = error + ".";
    }
  }
  return first;
}

Ruling check_time(const Job& job, const Timing& baseline, std::optional<double> max_slowdown, bool has_suspect) {
  const Timing now = time_job(job);
  constexpr std::string_view kRemedy = "make one for it with `whywait check --init`, or remove \"baseline\"";
  if (now.gpu.empty() || baseline.gpu.empty())
    throw InputError("a timing baseline needs both traces to name their GPU; remove \"baseline\" to check the rest");
  if (now.gpu != baseline.gpu)
    throw InputError(
        format("the timing baseline is from {}, and this trace from {}; {}", baseline.gpu, now.gpu, kRemedy));
  if (now.source != baseline.source)
    throw InputError(format("the timing baseline was traced by {}, and this trace by {}; {}",
                            source_key(baseline.source), source_key(now.source), kRemedy));
  const TimeChange time = compare_times(baseline, now, max_slowdown);
  if (!time.comparable)
    throw InputError(format("this trace does not repeat the timing baseline's iteration. {} If that is meant, {}",
                            time.caveat, kRemedy));
  const std::vector<std::string> other_work = compare_work(baseline, now, time);
  const std::string errors = judge_new_errors(job, baseline, !other_work.empty());

  Ruling ruling{"baseline", time.change != Change::Slower};
  const double difference = share_of(time.after_ns - time.before_ns, time.before_ns);
  ruling.text = format("{}{} against {} ({}{}); {} is {}.", duration_text(time.after_ns),
                       time.unit.empty() ? "" : " per " + time.unit, duration_text(time.before_ns),
                       percent_text(std::abs(difference)).starts_with('<') ? ""
                       : difference < 0                                    ? "-"
                                                                           : "+",
                       percent_text(std::abs(difference)), max_slowdown ? "the budget" : "the noise",
                       percent_text(share_of(time.noise_ns, time.before_ns)));
  for (const std::string& change : other_work) ruling.text += format(" Other work: {}.", change);
  for (const std::string& remark : {time.caveat, compare_idle_time(baseline, now), errors}) {
    if (!remark.empty()) ruling.text += " " + remark;
  }
  // Beside a new blocking site, a finding that the baseline may have had too would only mislead. It cannot
  // have had one that is worth more than all its time.
  if (!ruling.kept && !job.findings.empty() && !job.findings.front().futile &&
      (!has_suspect || job.findings.front().gain * time.after_ns > time.before_ns))
    blame_finding(ruling, job.members[job.findings.front().typical].result, std::nullopt);
  return ruling;
}

std::string sticky_errors(const analysis::Result& result) {
  for (const analysis::FailedCalls& failed : result.errors) {
    if (model::is_sticky(failed.code))
      return format(" {} ({}) returned {} ({}).", failed.first.api, failed.first.label, failed.name, failed.code);
  }
  return "";
}

void check_sites(const Job& job, const std::vector<AcceptedSite>& accepted, std::vector<Ruling>& rulings) {
  const std::vector<NewBlocker> blockers = find_new_blockers(job, accepted);
  if (blockers.empty()) rulings.push_back({"blocking_sites", true, "No new blocking site."});
  for (const NewBlocker& blocker : blockers) {
    Ruling& ruling = rulings.emplace_back(Ruling{"blocking_sites", false, format("New: {}.", blocker_text(blocker))});
    for (const analysis::BlockingSite& site : blocker.sites) ruling.sites.push_back(site.place);
  }
}

}  // namespace

void require_whole_run(const Job& job) {
  if (!job.unreadable.empty()) throw InputError(format("part of the run cannot be read: {}", job.unreadable.front()));
  if (!job.one_run) throw InputError("these traces are from several runs; name those of one");
  if (!job.missing_ranks.empty())
    throw InputError(format("the run is not whole: of {} ranks, no GPU activity was found for {}", *job.world_size,
                            ranks_text(job.missing_ranks)));
  for (const Member& member : job.members) {
    const analysis::Result& result = member.result;
    if (result.verdict.went_wrong())
      throw InputError(
          format("{} cannot be judged. {}{}", result.identity.path, result.verdict.headline, sticky_errors(result)));
    if (!result.complete)
      throw InputError(format("{} is incomplete. {}", result.identity.path,
                              result.warnings.empty() ? "Record it again." : result.warnings.front()));
    if (result.lost_records > 0)
      throw InputError(format("{} is incomplete: {} lost", result.identity.path,
                              count_text(result.lost_records, "record was", "records were")));
  }
}

std::vector<Ruling> check(const Job& job, const Budgets& budgets) {
  require_whole_run(job);
  if (job.members.size() < budgets.processes.value_or(0))
    throw InputError(format("the run is not whole: it has {}, and the budgets are for {}",
                            count_text(job.members.size(), "process", "processes"), *budgets.processes));
  if (budgets.max_slowdown && !budgets.baseline) throw InputError("a most slowdown needs a baseline to compare with");
  std::vector<Ruling> rulings;
  if (budgets.blocking_sites) check_sites(job, *budgets.blocking_sites, rulings);
  const bool has_suspect = !rulings.empty() && !rulings.front().kept;
  if (budgets.baseline) rulings.push_back(check_time(job, *budgets.baseline, budgets.max_slowdown, has_suspect));
  for (const auto& [pairing, least] : budgets.min_overlap)
    rulings.push_back(check_overlap(job, pairing, least, budgets.baseline && budgets.baseline->first_format));
  for (const auto& [cause, limit] : budgets.max_stall) rulings.push_back(check_stall(job, cause, limit));
  return rulings;
}

std::string blocker_text(const NewBlocker& blocker) {
  const analysis::BlockingSite& first = blocker.sites.front();
  std::string labels;
  for (const analysis::BlockingSite& site : blocker.sites) labels += (labels.empty() ? "" : ", ") + site.place.label;
  std::string text = format("{} at {}", first.place.api, labels);
  if (first.place.line != 0 && !first.place.function.empty()) text += format(" in {}", first.place.function);
  text += format(" ({})", cause_key(first.cause));
  if (blocker.calls)
    return format("{}, called {:.3g} times against {:.3g}", text, *blocker.calls, *blocker.accepted_calls);
  if (blocker.accepted_lines == 0) return text;
  return format("{}, {} against {}", text, count_text(blocker.sites.size(), "line"), blocker.accepted_lines);
}

}  // namespace whywait::job
