#include "analyzer/job/straggler.hpp"

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::job {
namespace {

using analysis::Cause;
using analysis::share_of;

constexpr double kLeastCost = 0.03;        // Of the steady part, where ranks wait for each other.
constexpr double kLeastLoneExcess = 0.10;  // Where they do not, and only their times compare.
constexpr double kAboutAsSlow = 0.75;      // Of the slowest one's lead.
constexpr double kOwnReason = 0.3;         // The share of the lead that gets a reason named.

enum class Evidence : std::uint8_t { Waiting, Communication, Duration };

/// Where there is communication, a process that takes no part in it, such as a data loader, holds nobody up.
std::vector<std::size_t> contenders(const Job& job) {
  std::vector<std::size_t> members;
  for (std::size_t member = 0; member < job.members.size(); ++member) {
    if (job.collectives.empty() || !job.members[member].communication.empty()) members.push_back(member);
  }
  return members;
}

double unit_ns(const Member& member, bool per_iteration) {
  return share_of(member.result.steady_ns, per_iteration ? member.result.iterations->spans.size() : 1);
}

/// The larger, the more the member holds up the job.
double lateness(const Member& member, Evidence evidence, bool per_iteration) {
  if (evidence == Evidence::Waiting) return -waiting_share(member).value_or(0);
  return evidence == Evidence::Communication ? -communication_share(member) : unit_ns(member, per_iteration);
}

/// The share of the steady part that goes to a cause or, without one, to kernels. MPI calls are no host work here.
double own_share(const Member& member, std::optional<Cause> cause) {
  double share = 0;
  for (const analysis::DeviceResult& device : member.result.devices)
    share += cause ? stall_share(member, device, *cause) : kernel_share(member, device);
  share = share_of(share, member.result.devices.size());
  if (cause != Cause::HostWork) return share;
  for (const Series& series : member.communication) {
    if (!series.device) share -= share_of(series.total_ns, member.result.steady_ns);
  }
  return std::max(0.0, share);
}

std::string what_it_does(const Member& slow, const Member& peer, double lead_ns, bool per_iteration) {
  const auto excess = [&](std::optional<Cause> cause) {
    return own_share(slow, cause) * unit_ns(slow, per_iteration) -
           own_share(peer, cause) * unit_ns(peer, per_iteration);
  };
  std::string text;
  const auto add = [&](const std::string& reason) { text += (text.empty() ? "" : " and ") + reason; };
  if (excess(std::nullopt) >= kOwnReason * lead_ns)
    add(format("runs kernels for {} longer", duration_text(excess(std::nullopt))));
  for (const Cause cause : analysis::kAllCauses) {
    if (cause != Cause::Collective && excess(cause) >= kOwnReason * lead_ns)
      add(format("loses {} more to {}", duration_text(excess(cause)), cause_key(cause)));
  }
  if (text.empty()) return "";
  return format(" Beside {}, {} {}{}.", member_name(peer), member_name(slow), text, per_iteration ? " each time" : "");
}

std::string how_late(Evidence evidence, double cost, double lead_ns, bool per_iteration) {
  const std::string amount =
      format("{}{} ({})", duration_text(lead_ns), per_iteration ? " per iteration" : "", percent_text(cost));
  if (evidence == Evidence::Waiting) return format("A typical peer waits {} longer for late ranks.", amount);
  if (evidence == Evidence::Communication) return format("A typical peer spends {} longer communicating.", amount);
  return format("A typical peer is done {} sooner.", amount);
}

}  // namespace

std::optional<Straggler> find_straggler(const Job& job) {
  const std::vector<Member>& members = job.members;
  std::vector<std::size_t> order = contenders(job);
  const auto all = [&](auto holds) {
    return std::all_of(order.begin(), order.end(), [&](std::size_t member) { return bool(holds(members[member])); });
  };
  const bool split = all([](const Member& member) { return waiting_share(member); });
  const Evidence evidence = job.collectives.empty()                       ? Evidence::Duration
                            : split && job.collectives.front().waiting_ns ? Evidence::Waiting
                                                                          : Evidence::Communication;
  // Processes with neither ranks nor collectives in common may be doing different things.
  const bool ranked = all([](const Member& member) { return member.result.identity.rank; });
  if (order.size() < 2 || (evidence != Evidence::Waiting && !ranked)) return std::nullopt;

  const bool per_iteration =
      all([](const Member& member) { return member.pace && member.result.iterations->fill_window; });
  std::vector<double> late(members.size());
  for (const std::size_t member : order) late[member] = lateness(members[member], evidence, per_iteration);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return late[a] > late[b]; });
  const std::size_t slowest = order.front(), typical = order[order.size() / 2];

  const double lead = late[slowest] - late[typical];
  const bool by_duration = evidence == Evidence::Duration;
  Straggler straggler{.cost = by_duration ? share_of(lead, late[slowest]) : lead};
  if (straggler.cost < (by_duration ? kLeastLoneExcess : kLeastCost)) return std::nullopt;
  // When ranks take turns at being late, even the latest waits most of the time.
  if (evidence == Evidence::Waiting && lead < -late[typical] / 2) return std::nullopt;
  if (evidence == Evidence::Communication && lead < -late[typical] / 4) return std::nullopt;

  for (const std::size_t member : order) {
    if (late[member] - late[typical] >= kAboutAsSlow * lead) straggler.members.push_back(member);
  }
  const double lead_ns = by_duration ? lead : lead * unit_ns(members[typical], per_iteration);
  straggler.text =
      format("The {} {}. {}{}", straggler.members.size() == 1 ? "straggler is" : "stragglers are",
             members_text(job, straggler.members), how_late(evidence, straggler.cost, lead_ns, per_iteration),
             what_it_does(members[slowest], members[typical], lead_ns, per_iteration));
  return straggler;
}

}  // namespace whywait::job
