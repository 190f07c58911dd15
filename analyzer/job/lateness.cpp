#include "analyzer/job/lateness.hpp"

#include <map>

#include "analyzer/model/text.hpp"

namespace whywait::job {
namespace {

using analysis::Cause;
using analysis::share_of;

constexpr double kOwnReason = 0.3;  // The share of the lead that gets a reason named, and of that a place.

/// The share of the steady part that goes to a cause or, without one, to kernels. MPI calls are no host work here, and
/// waiting for peers is not the collectives'.
double own_share(const Member& member, std::optional<Cause> cause) {
  if (cause == Cause::Collective) return transfer_share(member);
  double share = 0;
  for (const analysis::DeviceResult& device : member.result.devices)
    share += cause ? stall_share(member, device, *cause) : kernel_share(member, device);
  share = share_of(share, member.result.devices.size());
  return cause == Cause::HostWork ? std::max(0.0, share - mpi_share(member)) : share;
}

/// The kernel, or else the host code, that takes `slow` the most time beyond what it takes `peer`.
const Occupation* largest_excess(const Member& slow, const Member& peer, bool of_kernels, double least_ns,
                                 bool per_iteration) {
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, std::pair<double, const Occupation*>> excess;
  for (const Member* member : {&slow, &peer}) {
    const double scale =
        (member == &slow ? 1 : -1) * share_of(unit_ns(*member, per_iteration), member->result.steady_ns);
    for (const Occupation& each : member->occupations) {
      if (each.kernel.empty() == of_kernels) continue;
      const Key key = of_kernels ? Key(each.kernel, "", "") : Key("", each.place.label, each.state);
      excess.try_emplace(key, 0, &each).first->second.first += scale * static_cast<double>(each.ns);
    }
  }
  const auto most = std::ranges::max_element(excess, {}, [](const auto& row) { return row.second.first; });
  return most == excess.end() || most->second.first < least_ns ? nullptr : most->second.second;
}

std::string word_occupation(const Occupation& occupation) {
  const analysis::Place& place = occupation.place;
  if (!occupation.kernel.empty())
    return place.line == 0 ? occupation.kernel : format("{} at {}", occupation.kernel, place.label);
  return format("{}: {}", occupation.state, place.label);
}

}  // namespace

double unit_ns(const Member& member, bool per_iteration) {
  return share_of(member.result.steady_ns, per_iteration ? member.result.iterations->spans.size() : 1);
}

std::optional<double> explain_lateness(const Member& slow, const Member& peer, double lead_ns, bool per_iteration,
                                       bool shares_gpu, Straggler& straggler) {
  std::multimap<double, std::optional<Cause>, std::greater<>> reasons;
  double explained = 0;
  const auto consider = [&](std::optional<Cause> cause) {
    const double excess =
        own_share(slow, cause) * unit_ns(slow, per_iteration) - own_share(peer, cause) * unit_ns(peer, per_iteration);
    if (shares_gpu && (cause == Cause::Collective || cause == Cause::Unknown)) return;
    if (cause == Cause::Collective && !(waiting_share(slow) && waiting_share(peer))) return;
    explained += std::max(0.0, excess);
    if (excess >= kOwnReason * lead_ns) reasons.emplace(excess, cause);
  };
  consider(std::nullopt);
  for (const Cause cause : analysis::kAllCauses) consider(cause);
  std::string text;
  for (const auto& [excess, cause] : reasons) {
    const Occupation* where = !cause || cause == Cause::HostWork
                                  ? largest_excess(slow, peer, !cause, kOwnReason * excess, per_iteration)
                                  : nullptr;
    if (text.empty()) {
      straggler.cause = cause ? cause_key(*cause) : "kernels";
      if (where != nullptr) straggler.place = where->place;
    }
    text += text.empty() ? "" : " and ";
    text += !cause                       ? format("runs kernels for {} longer", duration_text(excess))
            : cause == Cause::Collective ? format("transfers data for {} longer", duration_text(excess))
                                         : format("loses {} more to {}", duration_text(excess), cause_key(*cause));
    if (where != nullptr) text += format(" ({})", word_occupation(*where));
  }
  if (text.empty()) return std::nullopt;
  straggler.text +=
      format(" Beside {}, {} {}{}.", member_name(peer), member_name(slow), text, per_iteration ? " each time" : "");
  return explained;
}

}  // namespace whywait::job
